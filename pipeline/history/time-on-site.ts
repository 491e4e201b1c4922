import { fenceDisplayName } from '../../schemas/names.ts';
import type { Page } from '../../schemas/query.ts';
import { VISITS } from '../../schemas/records/visit.ts';
import type { Grouping, TimeOnSite, TimeOnSiteQuery } from '../../schemas/report.ts';
import { KEY_SEPARATOR } from '../../schemas/scalars.ts';
import { type Access, vehicleNameFor } from '../access/access.ts';
import { compareIds, SortedIds } from '../collections/sorted-ids.ts';
import { Pacer } from '../concurrency/pacer.ts';
import { ReadAhead } from '../concurrency/read-ahead.ts';
import type { SortKey } from '../ports/history.ts';
import { readCursor, toPage } from '../search/paging.ts';
import type { Context } from '../stream/context.ts';
import { isoTime } from '../text/iso-text.ts';
import { checkTimeZone } from '../text/time.ts';
import { writeCsv } from '../text/write-csv.ts';
import { historySearch } from './history.ts';
import { judgedSinceMs } from './judged-since.ts';
import { addPresentGapsToColumns } from './open-visits.ts';
import { fenceKeyOf, type Sum, VisitSums } from './visit-sums.ts';

/** They take about 60 bytes each. */
const VISITS_PER_READ = 500_000;

type Group = Omit<TimeOnSite, 'visits' | 'durationSeconds' | 'unknownSeconds'>;

const FIELDS: Record<Grouping, Exclude<keyof Group, 'vehicleName'>[]> = {
  vehicle: ['vehicleId'],
  fence: ['fenceId', 'fenceName', 'fenceOwner'],
  day: ['day'],
};

interface Total {
  /** Sorts the rows by their groupings, in the order given. */
  key: string;
  row: TimeOnSite;
}

export async function timeOnSite(
  context: Context,
  access: Access,
  query: TimeOnSiteQuery,
): Promise<Page<TimeOnSite> & { since?: string }> {
  const timeZone = query.timeZone ?? context.settings.timeZone;
  checkTimeZone(timeZone, 'timeZone');
  const after = readCursor(query.cursor, ['string'])?.[0] as string | undefined;
  await context.syncCatalogue();
  const nowMs = Date.now();
  const search = historySearch(context, access, VISITS, { ...query, type: query.type ?? 'visit' }, timeZone);
  const groupings = groupingsOf(query);
  const { minSeconds } = query;
  const sums = new VisitSums(groupings, {
    ...search.query,
    timeZone,
    nowMs,
    minSeconds,
    contains: search.contains,
  });
  const { history, cells } = context.runtime;
  const parts = new ReadAhead((next?: SortKey) =>
    history.visitColumns({ ...search.query, after: next, limit: VISITS_PER_READ }),
  );
  for (let visits = await parts.take(undefined); ; visits = await parts.take(visits.next)) {
    if (visits.next) parts.expect(visits.next);
    await addPresentGapsToColumns(cells, visits, nowMs);
    await sums.add(visits);
    if (!visits.next) break;
  }
  const totals = await rowsOf(sums.sums, groupings, (vehicleId) =>
    vehicleNameFor(context, access, vehicleId),
  );
  const matches = totals
    .filter(({ key }) => after === undefined || compareIds(key, after) > 0)
    .map(({ key, row }) => ({ item: row, key: [key] }));
  const sinceMs = await judgedSinceMs(context, access, query, search.query);
  return {
    ...toPage(matches, query.limit ?? Infinity),
    since: sinceMs === undefined ? undefined : isoTime(sinceMs),
  };
}

export async function timeOnSiteCsv(
  context: Context,
  access: Access,
  query: TimeOnSiteQuery,
): Promise<{ csv: string; since?: string }> {
  const { items, since } = await timeOnSite(context, access, query);
  const fields = groupingsOf(query).flatMap((grouping) => FIELDS[grouping]);
  // Programs may read the columns by their places, so the later ones come at the end.
  const names = fields.includes('vehicleId') ? (['vehicleName'] as const) : [];
  const csv = await writeCsv(
    [...fields, 'visits', 'durationSeconds', ...names, 'unknownSeconds'],
    items.map((row) => ({ unknownSeconds: 0, ...row })),
  );
  return { csv, since };
}

/** The report's rows, in the order of the groupings. */
export async function rowsOf(
  sums: readonly Sum[],
  groupings: readonly Grouping[],
  nameOf?: (vehicleId: string) => string | undefined,
): Promise<Total[]> {
  const pacer = new Pacer();
  const byKey = new Map<string, Sum>();
  for (const sum of sums) {
    const parts = { vehicle: sum.vehicleId, fence: fenceKeyOf(sum.fence), day: sum.day };
    byKey.set(groupings.map((grouping) => parts[grouping]).join(KEY_SEPARATOR), sum);
    if (pacer.isDue()) await pacer.pause();
  }
  const fields = groupings.flatMap((grouping) => FIELDS[grouping]);
  const totals: Total[] = [];
  for (const key of await new SortedIds(byKey.keys(), () => true).after(undefined, byKey.size)) {
    const sum = byKey.get(key) as Sum;
    const { fence, visits, durationMs, unknownMs } = sum;
    const group: Group = {};
    for (const field of fields)
      group[field] = field === 'day' || field === 'vehicleId' ? sum[field] : fence[field];
    if (group.vehicleId !== undefined) group.vehicleName = nameOf?.(group.vehicleId);
    if (group.fenceId !== undefined)
      group.fenceName = fenceDisplayName({ id: fence.fenceId, name: fence.fenceName }, nameOf);
    const row: TimeOnSite = Object.assign(group, { visits, durationSeconds: durationMs / 1000 });
    if (unknownMs > 0) row.unknownSeconds = unknownMs / 1000;
    totals.push({ key, row });
    if (pacer.isDue()) await pacer.pause();
  }
  return totals;
}

function groupingsOf({ groupBy }: TimeOnSiteQuery): Grouping[] {
  return [...new Set<Grouping>(groupBy ?? ['vehicle', 'fence'])];
}
