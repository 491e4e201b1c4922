import { Bell, Clock, type LucideIcon, Navigation, Package, Pentagon } from 'lucide-preact';
import type { JSX } from 'preact';
import { showTab, type Tab, tab } from '../state/navigation.ts';
import { capitalised } from '../text/figures.ts';

const ICONS: Record<Tab, LucideIcon> = {
  alerts: Bell,
  vehicles: Navigation,
  fences: Pentagon,
  orders: Package,
  report: Clock,
};

export function Tabs(): JSX.Element {
  return (
    <nav class="tabs" aria-label="Panels">
      {Object.entries(ICONS).map(([name, Icon]) => (
        <button
          key={name}
          type="button"
          aria-current={tab.value === name}
          onClick={() => showTab(name as Tab)}
        >
          <Icon size={18} />
          {capitalised(name)}
        </button>
      ))}
    </nav>
  );
}
