import type { Page } from '../../schemas/query.ts';
import { KEY_SEPARATOR } from '../../schemas/scalars.ts';
import {
  DRIVING_GROUPINGS,
  type Driving,
  type DrivingQuery,
  type Stop,
  type Trip,
} from '../../schemas/trip.ts';
import { type Access, vehicleNameFor } from '../access/access.ts';
import { compareIds } from '../collections/sorted-ids.ts';
import { Pacer } from '../concurrency/pacer.ts';
import { allMatches } from '../history/history.ts';
import { Days } from '../history/time-on-site-days.ts';
import { MAX_REPORT_ROWS, tooManyRows } from '../history/visit-sums.ts';
import { readCursor, toPage } from '../search/paging.ts';
import type { Context } from '../stream/context.ts';
import { checkTimeZone } from '../text/time.ts';
import { stopSearch, tripSearch } from './search.ts';

/** A leg that is cut by midnight or by the range shares its distance and its idling in proportion to time. */
export async function drivingReport(
  context: Context,
  access: Access,
  query: DrivingQuery,
): Promise<Page<Driving>> {
  const timeZone = query.timeZone ?? context.settings.timeZone;
  checkTimeZone(timeZone, 'timeZone');
  const after = readCursor(query.cursor, ['string'])?.[0] as string | undefined;
  await context.syncCatalogue();
  const trips = tripSearch(context, access, query, timeZone);
  const stops = stopSearch(context, access, query, timeZone);
  const { fromMs = -Infinity, toMs = Infinity } = trips.query;
  const groupings = [...new Set(query.groupBy ?? DRIVING_GROUPINGS)];
  const days = groupings.includes('day') ? new Days(timeZone) : undefined;
  const nowMs = Date.now();
  const rows = new Map<string, Driving>();
  const pacer = new Pacer();

  function rowFor(vehicleId: string, day: string | undefined): Driving {
    const key = groupings.map((grouping) => (grouping === 'day' ? day : vehicleId)).join(KEY_SEPARATOR);
    let row = rows.get(key);
    if (row) return row;
    if (rows.size === MAX_REPORT_ROWS) throw tooManyRows();
    const vehicle = groupings.includes('vehicle') && {
      vehicleId,
      vehicleName: vehicleNameFor(context, access, vehicleId),
    };
    row = {
      ...vehicle,
      day,
      distanceMeters: 0,
      trips: 0,
      drivingSeconds: 0,
      stoppedSeconds: 0,
      idleSeconds: 0,
    };
    rows.set(key, row);
    return row;
  }

  async function addUp(legs: AsyncIterable<Trip | Stop>): Promise<void> {
    for await (const leg of legs) {
      const legStartMs = Date.parse(leg.start);
      const legEndMs = leg.end === null ? Math.max(nowMs, legStartMs) : Date.parse(leg.end);
      const [firstMs, endMs] = [Math.max(fromMs, legStartMs), Math.min(toMs, legEndMs)];
      for (let startMs = firstMs; startMs < endMs; ) {
        const day = days?.at(startMs);
        const partMs = Math.min(endMs, day?.endMs ?? Infinity) - startMs;
        const share = partMs / (legEndMs - legStartMs);
        const row = rowFor(leg.vehicleId, day?.name);
        if ('from' in leg) {
          if (startMs === firstMs) row.trips++;
          row.drivingSeconds += partMs / 1000;
          row.distanceMeters += share * (leg.distanceMeters ?? 0);
        } else {
          row.stoppedSeconds += partMs / 1000;
          row.idleSeconds += share * (leg.idleSeconds ?? 0);
        }
        startMs += partMs;
        if (pacer.isDue(8)) await pacer.pause();
      }
    }
  }

  // The report has no filter that a store does not apply exactly.
  const accepts = (): boolean => true;
  await Promise.all([addUp(allMatches({ ...trips, accepts })), addUp(allMatches({ ...stops, accepts }))]);
  const keys = [...rows.keys()]
    .filter((key) => after === undefined || compareIds(key, after) > 0)
    .sort(compareIds);
  return toPage(
    keys.map((key) => ({ item: rounded(rows.get(key) as Driving), key: [key] })),
    query.limit ?? Infinity,
  );
}

function rounded(row: Driving): Driving {
  for (const name of ['distanceMeters', 'drivingSeconds', 'stoppedSeconds', 'idleSeconds'] as const)
    row[name] = Math.round(row[name]);
  return row;
}
