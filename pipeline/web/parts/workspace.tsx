import { KeyRound, LogOut, Moon, Sun, Upload } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { MapStart } from '../../../schemas/map.ts';
import { PANEL_KINDS, Panel } from '../panels/panel.tsx';
import { watchAlerts } from '../state/alerts.ts';
import { watchInbox } from '../state/inbox.ts';
import { goBack, isFolded, mayOpen, open, showTab, startNavigation } from '../state/navigation.ts';
import { mayEdit, signOut } from '../state/session.ts';
import { watchStatus } from '../state/status.ts';
import { theme, toggleTheme } from '../state/theme.ts';
import { heldMove, unlessUnsaved } from '../state/unsaved.ts';
import { capitalised } from '../text/figures.ts';
import { Brand } from './brand.tsx';
import { IconButton } from './buttons.tsx';
import { DiscardDialog } from './discard-dialog.tsx';
import { Stage } from './stage.tsx';
import { Tabs } from './tabs.tsx';

export function Workspace({ start }: { start: MapStart }): JSX.Element {
  // Before the first drawing, so that no other panel shows for a moment.
  useState(() => startNavigation(PANEL_KINDS));
  const isDropping = useFileDrop();
  useEffect(() => {
    watchStatus();
    watchAlerts();
    watchInbox();
    addEventListener('keydown', (event) => {
      const { key, target } = event;
      // In a field, Escape closes a picker or a list of suggestions, and must not cost what was typed.
      const isInField = target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement;
      if (key !== 'Escape' || isInField || heldMove.value) return;
      // Or else the same press would close the question that it raises.
      event.preventDefault();
      goBack();
    });
  }, []);
  const isDark = theme.value === 'dark';
  const who = start.isDemo ? 'Demo' : capitalised(start.role);
  return (
    <div class={`workspace ${isFolded.value ? 'folded' : ''}`}>
      <header class="masthead">
        <Brand />
        <span class="badge plain">{start.owner ? `${who} · ${start.owner}` : who}</span>
        {mayOpen('keys') && (
          <IconButton icon={KeyRound} label="Keys" onClick={() => open({ kind: 'keys' })} />
        )}
        <IconButton
          icon={isDark ? Sun : Moon}
          label={isDark ? 'Light theme' : 'Dark theme'}
          onClick={toggleTheme}
        />
        <IconButton icon={LogOut} label="Sign out" onClick={() => unlessUnsaved(signOut)} />
      </header>
      <Tabs />
      <Panel />
      <Stage start={start} />
      {heldMove.value && <DiscardDialog />}
      {isDropping && (
        <div class="drop-zone">
          <Upload size={28} />
          Drop files of fences: GeoJSON, KML, Shapefiles, tables and more
        </div>
      )}
    </div>
  );
}

/** Files dropped anywhere on the page go to the import panel. True while some are held over it. */
function useFileDrop(): boolean {
  const [isDropping, setIsDropping] = useState(false);
  useEffect(() => {
    const takes = (event: DragEvent): boolean => {
      if (!event.dataTransfer?.types.includes('Files')) return false;
      // Or else the browser would leave the page to show the file.
      event.preventDefault();
      return mayEdit.value;
    };
    addEventListener('dragover', (event) => setIsDropping(takes(event)));
    addEventListener('dragleave', (event) => event.relatedTarget ?? setIsDropping(false));
    addEventListener('drop', (event) => {
      setIsDropping(false);
      if (takes(event)) showTab('fences', { kind: 'import', files: [...(event.dataTransfer?.files ?? [])] });
    });
  }, []);
  return isDropping;
}
