import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { type Detail, detail, type Tab, tab } from '../state/navigation.ts';
import { AlertDetail } from './alert-detail.tsx';
import { AlertList } from './alert-list.tsx';
import { DrawGuide } from './draw-guide.tsx';
import { FenceDetail } from './fence-detail.tsx';
import { FenceForm } from './fence-form.tsx';
import { FenceImport } from './fence-import.tsx';
import { FenceList } from './fence-list.tsx';
import { OrderList } from './order-list.tsx';
import { PipelineStatus } from './pipeline-status.tsx';
import { Playback } from './playback.tsx';
import { Report } from './report.tsx';
import { VehicleDetail } from './vehicle-detail.tsx';
import { VehicleList } from './vehicle-list.tsx';

const LISTS: Record<Tab, () => JSX.Element> = {
  alerts: AlertList,
  vehicles: VehicleList,
  fences: FenceList,
  orders: OrderList,
  report: Report,
};

/** The list stays under its details, so that going back finds its place and its focus again. */
export function Panel(): JSX.Element {
  const shown = detail.value;
  const List = LISTS[tab.value];
  const lastFocused = useRef<HTMLElement>(undefined);
  useLayoutEffect(() => {
    if (!shown && document.activeElement === document.body)
      lastFocused.current?.focus({ preventScroll: true });
  }, [shown]);
  const remember = (event: FocusEvent): void => {
    lastFocused.current = event.target as HTMLElement;
  };
  return (
    <aside class="panel">
      <div class={`list ${shown ? 'covered' : ''}`} onFocusIn={remember}>
        <List />
      </div>
      {shown && <DetailView key={shown} shown={shown} />}
    </aside>
  );
}

function DetailView({ shown }: { shown: Detail }): JSX.Element {
  switch (shown.kind) {
    case 'alert':
      return <AlertDetail alert={shown.alert} />;
    case 'vehicle':
      return <VehicleDetail vehicleId={shown.vehicleId} />;
    case 'playback':
      return <Playback vehicleId={shown.vehicleId} lastSeenMs={shown.lastSeenMs} />;
    case 'fence':
      return <FenceDetail id={shown.id} owner={shown.owner} />;
    case 'edit':
      return <FenceForm fence={shown.fence} />;
    case 'draw':
      return <DrawGuide kind={shown.shape} />;
    case 'import':
      return <FenceImport dropped={shown.files} />;
    case 'status':
      return <PipelineStatus />;
  }
}
