import type { Page } from '../schemas/query.ts';
import type { Fenceline } from './fenceline.ts';
import { percentile, report, timeMs, whole } from './setup.ts';
import { START_MS } from './tracks.ts';

const REPEATS = 5;

/** Prints how long a report takes from the start of the tracks up to a time, and gives its rows. */
export async function timeReport<Row>(server: Fenceline, path: string, toMs: number): Promise<Row[]> {
  const timesMs: number[] = [];
  let rows: Row[] = [];
  for (let repeat = 1; repeat <= REPEATS; repeat++) {
    // Each range differs by a millisecond, so that Elasticsearch cannot answer from its cache of requests.
    const [from, to] = [START_MS + repeat, toMs].map((boundMs) => new Date(boundMs).toISOString());
    timesMs.push(
      await timeMs(async () => {
        rows = (await server.get<Page<Row>>(`/v1/reports/${path}&from=${from}&to=${to}`)).items;
      }),
    );
  }
  const [median, worst] = [0.5, 1].map((share) => whole(percentile(timesMs, share)));
  report(`\`${path}\``, `median ${median} ms, worst ${worst} ms`, `${whole(rows.length)} rows`);
  return rows;
}
