import { Bell, Clock, type LucideIcon, Navigation, Package, Pentagon } from 'lucide-preact';
import type { JSX } from 'preact';
import { inboxCount } from '../state/inbox.ts';
import { showTab, type Tab, tab } from '../state/navigation.ts';
import { capitalised } from '../text/figures.ts';

const ICONS: Partial<Record<Tab, LucideIcon>> = {
  alerts: Bell,
  vehicles: Navigation,
  fences: Pentagon,
  orders: Package,
  report: Clock,
};

export function Tabs(): JSX.Element {
  const current = tab.value in ICONS ? tab.value : 'alerts';
  return (
    <nav class="tabs" aria-label="Panels">
      {Object.entries(ICONS).map(([name, Icon]) => (
        <button key={name} type="button" aria-current={current === name} onClick={() => showTab(name as Tab)}>
          <Icon size={18} />
          {name === 'alerts' && inboxCount.value && (
            <span class="count" aria-hidden="true">
              {inboxCount.value}
            </span>
          )}
          {capitalised(name)}
        </button>
      ))}
    </nav>
  );
}
