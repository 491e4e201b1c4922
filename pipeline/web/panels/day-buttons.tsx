import { CalendarDays, Link2, Play } from 'lucide-preact';
import type { JSX } from 'preact';
import { Button } from '../parts/buttons.tsx';
import { mayOpen, open } from '../state/navigation.ts';
import { dateOf, daysAgo } from '../text/days.ts';
import type { LinksProps } from './links.tsx';

/** Open a vehicle's last day with a position, and yesterday. */
export function DayButtons({ vehicleId, lastSeen }: { vehicleId: string; lastSeen?: string }): JSX.Element {
  const show = (date: string): void => open({ kind: 'playback', vehicleId, date });
  return (
    <div class="actions">
      <Button icon={Play} onClick={() => show(dateOf(lastSeen ? Date.parse(lastSeen) : Date.now()))}>
        Play back a day
      </Button>
      <Button icon={CalendarDays} onClick={() => show(daysAgo(1))}>
        Yesterday
      </Button>
    </div>
  );
}

export function ShareButton({ vehicleId, orderId, owner }: LinksProps): JSX.Element | null {
  if (!mayOpen('links')) return null;
  return (
    <Button icon={Link2} onClick={() => open({ kind: 'links', vehicleId, orderId, owner })}>
      Share a link
    </Button>
  );
}
