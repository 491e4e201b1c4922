import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { type Detail, detail, kindOf, type PanelKinds, type Tab, tab, visit } from '../state/navigation.ts';
import { AlertList } from './alert-list.tsx';
import { DAY_PANELS, ReportTab } from './day-panels.tsx';
import { FenceList } from './fence-list.tsx';
import { LIST_PANELS } from './list-panels.tsx';
import { OrderList } from './order-list.tsx';
import { SETUP_PANELS } from './setup-panels.tsx';
import { VehicleList } from './vehicle-list.tsx';

export const PANEL_KINDS: PanelKinds<Detail> = { ...LIST_PANELS, ...SETUP_PANELS, ...DAY_PANELS };

const LISTS: Record<Tab, () => JSX.Element> = {
  alerts: AlertList,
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
      {View && <View {...shown} key={visit.value} />}
    </aside>
  );
}
