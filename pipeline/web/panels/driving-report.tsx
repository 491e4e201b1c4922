import { Route } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Page } from '../../../schemas/query.ts';
import type { Driving } from '../../../schemas/trip.ts';
import { useResource } from '../client/hooks.ts';
import { usePages } from '../client/paging.ts';
import { Field, Select } from '../parts/form.tsx';
import { Empty, Message } from '../parts/message.tsx';
import { open } from '../state/navigation.ts';
import { daysAgo } from '../text/days.ts';
import { counted, dayName, duration, kilometres } from '../text/figures.ts';
import { DistanceChart } from './distance-chart.tsx';
import { DrivingTotals } from './driving-totals.tsx';
import type { Days } from './range-fields.tsx';
import { REPORT_REFRESH_MS, ReportDownload, reportQuery } from './report-download.tsx';
import { type Total, TotalList } from './total-list.tsx';

const PATH = 'reports/driving';
const GROUPINGS: Record<string, string> = {
  vehicle: 'Vehicle',
  day: 'Day',
  'day,vehicle': 'Day and vehicle',
};

/** `days` is undefined while the range is at fault. */
export function DrivingReport({ days }: { days?: Days }): JSX.Element {
  const [groupBy, setGroupBy] = useState('vehicle');
  const [tag, setTag] = useState('');
  return (
    <>
      <div class="pair">
        <Field label="Tag" placeholder="Any" value={tag} onValue={setTag} />
        <Select label="By" options={GROUPINGS} value={groupBy} onValue={setGroupBy} />
      </div>
      {days && <Totals days={days} groupBy={groupBy} tag={tag.trim()} />}
    </>
  );
}

function Totals({ days, ...choices }: { days: Days; groupBy: string; tag: string }): JSX.Element {
  const query = { ...reportQuery(days), ...choices };
  const byDay = useResource<Page<Driving>>(PATH, { ...query, groupBy: 'day' }, REPORT_REFRESH_MS);
  const pages = usePages<Driving>(PATH, query, REPORT_REFRESH_MS);
  const rows = byDay.value?.items ?? [];
  const [last] = [days.last, daysAgo(0)].sort();
  return (
    <>
      {!pages.error && (
        <Message warning={byDay.error && `The sums could not be brought up to date. ${byDay.error}`} />
      )}
      {rows.length > 0 && <DrivingTotals rows={rows} />}
      {rows.length > 0 && days.first < last && <DistanceChart rows={rows} first={days.first} last={last} />}
      <TotalList
        pages={pages}
        totalOf={(row) => totalOf(row, last)}
        empty={
          <Empty icon={Route} title="Nothing on these days">
            <p>No vehicle{choices.tag && ' with this tag'} had a trip or a stop.</p>
          </Empty>
        }
      />
      <ReportDownload name="driving" days={days} query={query} />
    </>
  );
}

function totalOf(
  { day, vehicleId, vehicleName, distanceMeters, trips, drivingSeconds }: Driving,
  last: string,
): Total {
  return {
    key: JSON.stringify([day, vehicleId]),
    title: [day && dayName(day), vehicleName ?? vehicleId].filter(Boolean).join(' · '),
    amount: distanceMeters,
    text: kilometres(distanceMeters),
    note: `${counted(trips, 'trip')} · ${duration(drivingSeconds)}`,
    onOpen:
      vehicleId === undefined ? undefined : () => open({ kind: 'playback', vehicleId, date: day ?? last }),
  };
}
