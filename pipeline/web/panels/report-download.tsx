import { Download } from 'lucide-preact';
import type { JSX } from 'preact';
import { type Query, request } from '../client/api.ts';
import { useAction } from '../client/hooks.ts';
import { Button } from '../parts/buttons.tsx';
import { Message } from '../parts/message.tsx';
import { browserTimeZone, dayRange } from '../text/days.ts';
import type { Days } from './range-fields.tsx';

export const REPORT_REFRESH_MS = 60_000;

/** What every report is asked. Its days are the browser's. */
export function reportQuery({ first, last }: Days): Query {
  return { ...dayRange(first, last), timeZone: browserTimeZone() };
}

export function ReportDownload({
  name,
  days,
  query,
}: {
  name: string;
  days: Days;
  query: Query;
}): JSX.Element {
  const action = useAction();
  const download = async (): Promise<void> => {
    const response = await request(`reports/${name}`, { query: { ...query, format: 'csv' } });
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement('a'), {
      href,
      download: `${name}-${days.first}-to-${days.last}.csv`,
    }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  return (
    <>
      <Message error={action.error} />
      <Button look="primary" icon={Download} isBusy={action.isBusy} onClick={() => action.run(download)}>
        Download CSV
      </Button>
    </>
  );
}
