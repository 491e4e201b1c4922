import { Clock } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { TimeOnSite } from '../../../schemas/report.ts';
import { usePages } from '../client/paging.ts';
import { Select } from '../parts/form.tsx';
import { Empty, Message } from '../parts/message.tsx';
import { counted, dayName, duration, moment } from '../text/figures.ts';
import type { Days } from './range-fields.tsx';
import { REPORT_REFRESH_MS, ReportDownload, reportQuery } from './report-download.tsx';
import { TotalList } from './total-list.tsx';

const GROUPINGS: Record<string, string> = {
  fence: 'Fence',
  vehicle: 'Vehicle',
  'vehicle,fence': 'Vehicle and fence',
  day: 'Day',
  'day,vehicle,fence': 'All three',
};

/** `days` is undefined while the range is at fault. */
export function TimeOnSiteReport({ days }: { days?: Days }): JSX.Element {
  const [groupBy, setGroupBy] = useState('fence');
  const [type, setType] = useState('visit');
  return (
    <>
      <div class="pair">
        <Select
          label="Add up"
          options={{ visit: 'Visits', breach: 'Breaches' }}
          value={type}
          onValue={setType}
        />
        <Select label="By" options={GROUPINGS} value={groupBy} onValue={setGroupBy} />
      </div>
      {days && <Totals days={days} groupBy={groupBy} type={type} />}
    </>
  );
}

function Totals({ days, ...choices }: { days: Days; groupBy: string; type: string }): JSX.Element {
  const query = { ...reportQuery(days), ...choices };
  const pages = usePages<TimeOnSite>('reports/time-on-site', query, REPORT_REFRESH_MS);
  const since = (pages.value as { since?: string } | undefined)?.since;
  return (
    <>
      <Message
        warning={
          since && `Some fences count only from ${moment(since)}. They were drawn after these days began.`
        }
      />
      <TotalList
        pages={pages}
        totalOf={({
          day,
          vehicleId,
          vehicleName,
          fenceId,
          fenceOwner,
          fenceName,
          visits,
          durationSeconds,
        }) => ({
          key: JSON.stringify([day, vehicleId, fenceId, fenceOwner]),
          title: [day && dayName(day), vehicleName ?? vehicleId, fenceName].filter(Boolean).join(' · '),
          amount: durationSeconds,
          text: duration(durationSeconds),
          note: counted(visits, 'time'),
        })}
        empty={
          <Empty icon={Clock} title="Nothing on these days">
            <p>Time counts from when a vehicle enters a fence until it leaves.</p>
          </Empty>
        }
      />
      <ReportDownload name="time-on-site" days={days} query={query} />
    </>
  );
}
