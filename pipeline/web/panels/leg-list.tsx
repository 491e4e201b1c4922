import { Route, SquareParking } from 'lucide-preact';
import type { JSX } from 'preact';
import type { Stop, Trip } from '../../../schemas/trip.ts';
import { useLocalPages } from '../client/local-pages.ts';
import { bringIntoView } from '../map/camera.ts';
import { PagedList } from '../parts/paged-list.tsx';
import { Section } from '../parts/sheet.tsx';
import { type Day, seek } from '../state/playback.ts';
import { dateOf } from '../text/days.ts';
import { coordinates, duration, figure, kilometres } from '../text/figures.ts';
import { SpanRow } from './span-row.tsx';

/** A day's trips and stops. A click on one moves the playback to its start. */
export function LegList({ day }: { day: Day }): JSX.Element {
  const pages = useLocalPages(day.legs);
  const isOnDay = (time: string | null): boolean => dateOf(time ? Date.parse(time) : Date.now()) === day.date;
  const isAnyTripCut = day.legs.some((leg) => 'from' in leg && !(isOnDay(leg.start) && isOnDay(leg.end)));
  const show = (leg: Trip | Stop): void => {
    seek(day, leg.start);
    bringIntoView('from' in leg ? leg.from : leg);
  };
  return (
    <Section title="Trips and stops">
      <PagedList pages={pages} label="Trips and stops" empty={null}>
        {(leg) => (
          <SpanRow
            key={leg.id}
            {...('from' in leg ? describeTrip(leg) : describeStop(leg, day))}
            span={leg}
            onDate={day.date}
            onOpen={() => show(leg)}
          />
        )}
      </PagedList>
      {isAnyTripCut && (
        <p class="hint">
          A trip that crosses midnight is listed whole. The totals have only this day's part.
        </p>
      )}
    </Section>
  );
}

type Description = Pick<Parameters<typeof SpanRow>[0], 'icon' | 'tone' | 'title' | 'state' | 'note'>;

function describeTrip({ distanceMeters, maxSpeed }: Trip): Description {
  return {
    icon: Route,
    tone: 'good',
    title: distanceMeters === undefined ? 'Trip' : `Trip of ${kilometres(distanceMeters)}`,
    state: 'Under way',
    note: maxSpeed ? `up to ${figure(maxSpeed)} km/h` : undefined,
  };
}

/** The visits name the place, since a stop has only the ids of the fences that were there when it was stored. */
function describeStop({ start, end, latitude, longitude, idleSeconds }: Stop, { visits }: Day): Description {
  const middleMs = (Date.parse(start) + (end ? Date.parse(end) : Date.now())) / 2;
  const names = visits
    .filter((visit) => visit.type === 'visit' && Date.parse(visit.start) <= middleMs)
    .filter((visit) => visit.end === null || Date.parse(visit.end) >= middleMs)
    .map(({ fenceName }) => fenceName);
  return {
    icon: SquareParking,
    title: `Stop at ${names.join(', ') || coordinates(latitude, longitude)}`,
    state: 'There',
    note: idleSeconds ? `idling for ${duration(idleSeconds)}` : undefined,
  };
}
