import './day.css';
import { CalendarX, ChevronLeft, ChevronRight } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { useLocalPages } from '../client/local-pages.ts';
import { poll } from '../client/poll.ts';
import { liveMap, showBounds } from '../map/camera.ts';
import { lngLatOf } from '../map/mercator.ts';
import { boundsOf } from '../map/outlines.ts';
import { Button, IconButton } from '../parts/buttons.tsx';
import { Field } from '../parts/form.tsx';
import { Empty, Message, Waiting } from '../parts/message.tsx';
import { PagedList } from '../parts/paged-list.tsx';
import { Section, Sheet } from '../parts/sheet.tsx';
import { vehicleLabel } from '../state/in-view.ts';
import { amend } from '../state/navigation.ts';
import { type Day, loadDay, playback, seek } from '../state/playback.ts';
import { addDays, dateFault, daysAgo } from '../text/days.ts';
import { counted } from '../text/figures.ts';
import { DrivingTotals } from './driving-totals.tsx';
import { LegList } from './leg-list.tsx';
import { LookBack } from './look-back.tsx';
import { Timeline } from './timeline.tsx';
import { VisitRow } from './visit-row.tsx';

const REFRESH_MS = 4000;

export interface PlaybackProps {
  vehicleId: string;
  /** By default today. */
  date?: string;
  /** The time to start from. */
  at?: string;
}

/** A vehicle's day: its mileage, its track, its trips and stops, and its visits. */
export function Playback({ vehicleId, date = daysAgo(0), at = '' }: PlaybackProps): JSX.Element {
  const fault = dateFault(date, 'Day');
  const error = useDay(vehicleId, fault ? undefined : date, at);
  const day = playback.value;
  return (
    <Sheet
      title={vehicleLabel(vehicleId)}
      subtitle={day ? `Playback of ${counted(day.points.length, 'position')}` : 'Playback'}
    >
      <DayPicker date={date} onDate={(next) => amend({ kind: 'playback', vehicleId, date: next })} />
      {day ? <DayView vehicleId={vehicleId} day={day} error={error} /> : <Waiting error={fault ?? error} />}
    </Sheet>
  );
}

/** Keeps `playback` on this day for as long as the panel shows. Gives the reason if the last try failed. */
function useDay(vehicleId: string, date: string | undefined, at: string): string | undefined {
  const [error, setError] = useState<string>();
  useEffect(() => {
    if (date === undefined) return;
    let isWanted = true;
    let day: Day | undefined;
    const load = async (): Promise<void> => {
      const loaded = await loadDay(vehicleId, date, () => isWanted, day).catch((thrown: Error) => thrown);
      if (!isWanted) return;
      setError(loaded instanceof Error ? loaded.message : undefined);
      if (loaded instanceof Error) return;
      if (!day?.points.length) seek(loaded, at);
      playback.value = day = loaded;
    };
    const polling = poll(load, () => REFRESH_MS);
    return () => {
      isWanted = false;
      polling.stop();
      playback.value = undefined;
      setError(undefined);
    };
  }, [vehicleId, date]);
  return error;
}

function DayPicker({ date, onDate }: { date: string; onDate(date: string): void }): JSX.Element {
  const step = (count: number): void => onDate(dateFault(date, 'Day') ? daysAgo(0) : addDays(date, count));
  const isYesterday = date === daysAgo(1);
  return (
    <div class="day-picker">
      <IconButton icon={ChevronLeft} label="Earlier" onClick={() => step(-1)} />
      <Field label="Day" type="date" value={date} onValue={onDate} />
      <IconButton icon={ChevronRight} label="Later" onClick={() => step(1)} />
      <Button onClick={() => onDate(daysAgo(isYesterday ? 0 : 1))}>
        {isYesterday ? 'Today' : 'Yesterday'}
      </Button>
    </div>
  );
}

function DayView({ vehicleId, day, error }: { vehicleId: string; day: Day; error?: string }): JSX.Element {
  const { points, legs, totals } = day;
  const visits = useLocalPages(day.visits);
  const hasTrack = points.length > 0;
  // A pasted link opens this before the map has loaded.
  useEffect(() => {
    if (hasTrack) showBounds(boundsOf(points.map(lngLatOf)));
  }, [hasTrack, liveMap.value]);
  return (
    <>
      <Message warning={error && `This day may be out of date. ${error}`} />
      {day.isPartial && <Message warning="This day is too long to show whole. This is its first part." />}
      {totals && <DrivingTotals rows={[totals]} />}
      {hasTrack ? (
        <Timeline day={day} />
      ) : (
        <Empty icon={CalendarX} title="No positions that day">
          <p>{legs.length > 0 ? 'What follows is known from other days.' : 'Choose another day.'}</p>
        </Empty>
      )}
      {legs.length > 0 && <LegList day={day} />}
      {(hasTrack || legs.length > 0) && (
        <Section title="Visits and breaches">
          <LookBack vehicleId={vehicleId} date={day.date} hasVisits={day.visits.length > 0} />
          <PagedList pages={visits} label="Visits" empty={null}>
            {(visit) => (
              <VisitRow
                key={visit.id}
                visit={visit}
                onDate={day.date}
                onOpen={() => seek(day, visit.start)}
              />
            )}
          </PagedList>
        </Section>
      )}
    </>
  );
}
