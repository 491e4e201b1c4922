import type { Page } from '../../schemas/query.ts';
import { STOPS, TRIPS } from '../../schemas/records/leg.ts';
import { DRIVING_GROUPINGS, Driving, type DrivingQuery } from '../../schemas/trip.ts';
import { type Access, vehicleNameFor } from '../access/access.ts';
import { rowNumbers } from '../collections/row-numbers.ts';
import { historySearch } from '../history/history.ts';
import { ReportTable, readReportQuery } from '../history/report-table.ts';
import { openRows, valueAt } from '../history/span-columns.ts';
import type { Filters } from '../ports/history.ts';
import { CsvTable } from '../search/csv-table.ts';
import type { Context } from '../stream/context.ts';
import { totalsSoFar } from './search.ts';

/** Each kind of leg, and the field of it that is added up beside its time. */
const KINDS = {
  trips: { record: TRIPS, total: 'distanceMeters' },
  stops: { record: STOPS, total: 'idleSeconds' },
} as const;

type Kind = keyof typeof KINDS;
type DrivingSum = Record<Kind, { count: number; durationMs: number; total: number }>;

/** A leg that is cut by midnight or by the range shares its distance and its idling in proportion to time. */
export async function drivingReport(
  context: Context,
  access: Access,
  query: DrivingQuery,
): Promise<Page<Driving>> {
  const layout = readReportQuery(query, DRIVING_GROUPINGS, context.settings.timeZone);
  await context.syncCatalogue();
  const filters = historySearch(context, access, TRIPS, query, layout.timeZone).query;
  const table = new ReportTable<DrivingSum>(layout, () => ({
    trips: { count: 0, durationMs: 0, total: 0 },
    stops: { count: 0, durationMs: 0, total: 0 },
  }));
  const nowMs = Date.now();
  await Promise.all([
    addLegs(context, table, 'trips', filters, nowMs),
    addLegs(context, table, 'stops', filters, nowMs),
  ]);
  return table.page(({ vehicleId, day, sum: { trips, stops } }) => ({
    vehicleId,
    vehicleName: vehicleId && vehicleNameFor(context, access, vehicleId),
    day,
    distanceMeters: Math.round(trips.total),
    trips: trips.count,
    drivingSeconds: Math.round(trips.durationMs / 1000),
    stoppedSeconds: Math.round(stops.durationMs / 1000),
    idleSeconds: Math.round(stops.total),
  }));
}

export async function drivingCsv(context: Context, access: Access, query: DrivingQuery): Promise<string> {
  const { items } = await drivingReport(context, access, query);
  const table = new CsvTable(Driving, (vehicleId) => vehicleNameFor(context, access, vehicleId));
  return table.header + (await table.lines(items));
}

async function addLegs(
  { runtime: { history, cells } }: Context,
  table: ReportTable<DrivingSum>,
  kind: Kind,
  filters: Filters,
  nowMs: number,
): Promise<void> {
  const { record, total } = KINDS[kind];
  const { fromMs = -Infinity, toMs = Infinity } = filters;
  for await (const legs of history.spans(record, { ...filters, total })) {
    const { startMs, endMs } = legs;
    const totals = legs.totals as Float64Array;
    const open = openRows(legs);
    const vehicleIds = open.map((row) => valueAt(legs.vehicles, row));
    for (const [place, last] of (await cells.lastPositions(vehicleIds, true)).entries()) {
      const row = open[place];
      totals[row] = totalsSoFar(record, startMs[row], last)[total] ?? 0;
      endMs[row] = Math.max(nowMs, startMs[row]);
    }
    await table.add(legs, rowNumbers(startMs.length), {
      clip(row: number): [number, number] | undefined {
        const counted: [number, number] = [Math.max(fromMs, startMs[row]), Math.min(toMs, endMs[row])];
        return counted[0] < counted[1] ? counted : undefined;
      },
      add({ [kind]: sum }, row, partFromMs, partToMs, { isFirst }): void {
        const partMs = partToMs - partFromMs;
        if (isFirst) sum.count++;
        sum.durationMs += partMs;
        sum.total += (partMs / (endMs[row] - startMs[row])) * totals[row];
      },
    });
  }
}
