import { CalendarX } from 'lucide-preact';
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { showBounds } from '../map/camera.ts';
import { lngLatOf } from '../map/mercator.ts';
import { boundsOf } from '../map/outlines.ts';
import { Field } from '../parts/form.tsx';
import { Empty, Message, Waiting } from '../parts/message.tsx';
import { Section, Sheet } from '../parts/sheet.tsx';
import { vehicleLabel } from '../state/in-view.ts';
import { type Day, loadDay, playback, playheadMs } from '../state/playback.ts';
import { dateOf } from '../text/days.ts';
import { counted } from '../text/figures.ts';
import { Timeline } from './timeline.tsx';
import { VisitRow } from './visit-row.tsx';

export function Playback({ vehicleId, lastSeenMs }: { vehicleId: string; lastSeenMs: number }): JSX.Element {
  const [date, setDate] = useState(dateOf(lastSeenMs));
  const [error, setError] = useState<string>();
  useEffect(() => {
    const leaving = new AbortController();
    setError(undefined);
    loadDay(vehicleId, date, leaving.signal).then(
      (day) => leaving.signal.aborted || showDay(day),
      ({ message }: Error) => leaving.signal.aborted || setError(message),
    );
    return () => {
      leaving.abort();
      playback.value = undefined;
    };
  }, [date]);
  const day = playback.value;
  return (
    <Sheet
      title={vehicleLabel(vehicleId)}
      subtitle={day ? `Playback of ${counted(day.points.length, 'position')}` : 'Playback'}
    >
      {day && day.points.length > 0 && <Timeline day={day} />}
      <Field label="Day" type="date" value={date} onValue={(value) => value && setDate(value)} />
      {!day && <Waiting error={error} />}
      {day?.isPartial && <Message warning="This day is too long to show whole. This is its first part." />}
      {day?.points.length === 0 && (
        <Empty icon={CalendarX} title="No positions that day">
          <p>Choose another day.</p>
        </Empty>
      )}
      {day && day.points.length > 0 && <Visits day={day} />}
    </Sheet>
  );
}

function showDay(day: Day): void {
  playback.value = day;
  if (day.points.length === 0) return;
  playheadMs.value = day.points[0].timeMs;
  showBounds(boundsOf(day.points.map(lngLatOf)));
}

function Visits({ day: { visits, points } }: { day: Day }): JSX.Element {
  const seek = (start: string): void => {
    playheadMs.value = Math.max(points[0].timeMs, Date.parse(start));
  };
  return (
    <Section title="Visits and breaches">
      {visits.length === 0 && <p class="hint">It was in no fence that day.</p>}
      <ul class="rows" aria-label="Visits">
        {visits.map((visit) => (
          <VisitRow key={visit.id} visit={visit} onOpen={() => seek(visit.start)} />
        ))}
      </ul>
    </Section>
  );
}
