import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { showFence } from '../map/camera.ts';
import { type Detail, detail, kindOf, type PanelKinds, type Tab, tab, visit } from '../state/navigation.ts';
import { AlertList } from './alert-list.tsx';
import { DAY_PANELS, ReportTab } from './day-panels.tsx';
import { FenceList } from './fence-list.tsx';
import { LIST_PANELS } from './list-panels.tsx';
import { OrderList } from './order-list.tsx';
import { SETUP_PANELS } from './setup-panels.tsx';
import { VehicleList } from './vehicle-list.tsx';

export const PANEL_KINDS: PanelKinds<Detail> = {
  ...LIST_PANELS,
  ...SETUP_PANELS,
  ...DAY_PANELS,
  fence: { ...SETUP_PANELS.fence, onLink: showFence },
  edit: { ...SETUP_PANELS.edit, onLink: showFence },
};

const LISTS: Record<Tab, () => JSX.Element> = {
  alerts: AlertList,
  inbox: AlertList,
  messages: AlertList,
  vehicles: VehicleList,
  fences: FenceList,
  orders: OrderList,
  report: ReportTab,
};

/** The list stays under its details, so that going back finds its place and its focus again. */
export function Panel(): JSX.Element {
  const shown = detail.value;
  const List = LISTS[tab.value];
  const View = shown && kindOf(shown).View;
  useReturningFocus(shown !== undefined);
  return (
    <aside class="panel">
      <div class={`list ${shown ? 'covered' : ''}`}>
        <List />
      </div>
      {View && <View {...shown} key={visit.value} />}
    </aside>
  );
}

/** When the last panel closes, the focus goes back to what opened the first, or else to the tab. */
function useReturningFocus(isOpen: boolean): void {
  const opener = useRef<Element | null>(null);
  const wasOpen = useRef(false);
  // Read while drawing, because the panel takes the focus as soon as it is in the page.
  if (isOpen && !wasOpen.current) opener.current = document.activeElement;
  useLayoutEffect(() => {
    const hasClosed = wasOpen.current && !isOpen;
    wasOpen.current = isOpen;
    if (!hasClosed) return;
    for (const target of [opener.current, document.querySelector('.tabs [aria-current="true"]')]) {
      if (document.activeElement === document.body)
        (target as HTMLElement | null)?.focus({ preventScroll: true });
    }
  }, [isOpen]);
}
