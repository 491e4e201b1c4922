import { Clock, Download } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Page } from '../../../schemas/query.ts';
import type { TimeOnSite } from '../../../schemas/report.ts';
import { request } from '../client/api.ts';
import { useAction, useResource } from '../client/hooks.ts';
import { Button } from '../parts/buttons.tsx';
import { Field, Form, Select } from '../parts/form.tsx';
import { Empty, Message, Waiting } from '../parts/message.tsx';
import { vehicleLabel } from '../state/in-view.ts';
import { dateOf, dayRange } from '../text/days.ts';
import { counted, duration } from '../text/figures.ts';

const PATH = 'reports/time-on-site';
const PREVIEW_ROWS = 50;
const PREVIEW_REFRESH_MS = 60_000;
const GROUPINGS: Record<string, string> = {
  fence: 'Fence',
  vehicle: 'Vehicle',
  'vehicle,fence': 'Vehicle and fence',
  day: 'Day',
  'day,vehicle,fence': 'All three',
};

export function Report(): JSX.Element {
  const [first, setFirst] = useState(dateOf(Date.now()));
  const [last, setLast] = useState(first);
  const [groupBy, setGroupBy] = useState('fence');
  const [type, setType] = useState('visit');
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  const query = { ...dayRange(first, last), groupBy, type, timeZone };
  const preview = useResource<Page<TimeOnSite>>(PATH, { ...query, limit: PREVIEW_ROWS }, PREVIEW_REFRESH_MS);
  const action = useAction();
  const download = async (): Promise<void> => {
    const response = await request(PATH, { query: { ...query, format: 'csv' } });
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement('a'), {
      href,
      download: `time-on-site-${first}-to-${last}.csv`,
    }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  return (
    <div class="scroller stack loose padded">
      <Form onSubmit={() => action.run(download)}>
        <h2>Time on site</h2>
        <div class="pair">
          <Field
            label="From"
            type="date"
            max={last}
            value={first}
            onValue={(date) => date && setFirst(date)}
          />
          <Field label="To" type="date" min={first} value={last} onValue={(date) => date && setLast(date)} />
          <Select
            label="Add up"
            options={{ visit: 'Visits', breach: 'Breaches' }}
            value={type}
            onValue={setType}
          />
          <Select label="By" options={GROUPINGS} value={groupBy} onValue={setGroupBy} />
        </div>
        <Message error={action.error} />
        <Button look="primary" icon={Download} isBusy={action.isBusy}>
          Download CSV
        </Button>
      </Form>
      {preview.value ? <Totals page={preview.value} /> : <Waiting error={preview.error} />}
    </div>
  );
}

function Totals({ page: { items, next } }: { page: Page<TimeOnSite> }): JSX.Element {
  if (items.length === 0) {
    return (
      <Empty icon={Clock} title="Nothing on these days">
        <p>Time counts from when a vehicle enters a fence until it leaves.</p>
      </Empty>
    );
  }
  // Days stay in order. Other rows rank by time, which needs all of them.
  const rows = next || items[0].day ? items : items.toSorted((a, b) => b.durationSeconds - a.durationSeconds);
  const longest = Math.max(1, ...items.map(({ durationSeconds }) => durationSeconds));
  return (
    <ul class="totals" aria-label="Totals">
      {rows.map(({ day, vehicleId, fenceId, fenceOwner, fenceName, visits, durationSeconds }) => (
        <li key={JSON.stringify([day, vehicleId, fenceId, fenceOwner])}>
          <strong>
            {[day, vehicleId && vehicleLabel(vehicleId), fenceName].filter(Boolean).join(' · ')}
          </strong>
          <span>{duration(durationSeconds)}</span>
          <i style={{ width: `${(100 * durationSeconds) / longest}%` }} />
          <small>{counted(visits, 'time')}</small>
        </li>
      ))}
      {next && <li class="hint">The download has the rest.</li>}
    </ul>
  );
}
