import type { Visit } from '../../schemas/alert.ts';
import { fenceDisplayName } from '../../schemas/names.ts';
import type { Page } from '../../schemas/query.ts';
import { clipGaps, gapsOf, totalMs } from '../../schemas/records/gaps.ts';
import { Refusal } from '../../schemas/refusal.ts';
import type { Grouping, TimeOnSite, TimeOnSiteQuery } from '../../schemas/report.ts';
import { KEY_SEPARATOR } from '../../schemas/scalars.ts';
import { type Access, vehicleNameFor } from '../access/access.ts';
import { compareIds, SortedIds } from '../collections/sorted-ids.ts';
import { Pacer } from '../concurrency/pacer.ts';
import type { TimeRange } from '../search/filters.ts';
import { readCursor, toPage } from '../search/paging.ts';
import type { Context } from '../stream/context.ts';
import { isoTime } from '../text/iso-text.ts';
import { checkTimeZone } from '../text/time.ts';
import { writeCsv } from '../text/write-csv.ts';
import { allMatches, visitSearch } from './history.ts';
import { judgedSinceMs } from './judged-since.ts';
import { Days } from './time-on-site-days.ts';

const MAX_REPORT_ROWS = 500_000;

type Group = Omit<TimeOnSite, 'visits' | 'durationSeconds' | 'unknownSeconds'>;

const FIELDS: Record<Grouping, Exclude<keyof Group, 'vehicleName'>[]> = {
  vehicle: ['vehicleId'],
  fence: ['fenceId', 'fenceName', 'fenceOwner'],
  day: ['day'],
};

interface Sum {
  visit: Visit;
  day: string | undefined;
  visits: number;
  durationMs: number;
  unknownMs: number;
}

interface ReportOptions extends TimeRange {
  timeZone: string;
  nowMs: number;
  nameOf?(vehicleId: string): string | undefined;
}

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
  const search = visitSearch(context, access, { ...query, type: query.type ?? 'visit' }, timeZone, nowMs);
  const totals = await addUp(allMatches(search), groupingsOf(query), {
    ...search.query,
    timeZone,
    nowMs,
    nameOf: (vehicleId) => vehicleNameFor(context, access, vehicleId),
  });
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

/** Takes visits that overlap the range, in the order of their starts. */
export async function addUp(
  visits: AsyncIterable<Visit> | Iterable<Visit>,
  groupings: readonly Grouping[],
  { fromMs = -Infinity, toMs = Infinity, timeZone, nowMs, nameOf }: ReportOptions,
): Promise<Total[]> {
  const days = groupings.includes('day') ? new Days(timeZone) : undefined;
  const sums = new Map<string, Sum>();
  /** Where fences are added together: until when each vehicle's time has been counted. */
  const countedUntil = groupings.includes('fence') ? undefined : new Map<string, number>();
  const pacer = new Pacer();
  for await (const visit of visits) {
    const visitStartMs = Date.parse(visit.start);
    const visitEndMs = visit.end === null ? Math.max(nowMs, visitStartMs) : Date.parse(visit.end);
    const endMs = Math.min(toMs, visitEndMs);
    let startMs = Math.max(fromMs, visitStartMs);
    // An open visit overlaps any later window, but has spent no time in it yet.
    if (startMs >= endMs && startMs > visitStartMs) continue;
    const countedMs = countedUntil?.get(visit.vehicleId) ?? -Infinity;
    const overlaps = startMs < countedMs;
    if (overlaps && endMs <= countedMs) continue;
    countedUntil?.set(visit.vehicleId, endMs);
    startMs = Math.max(startMs, countedMs);
    const gaps = visit.gaps && gapsOf(visit);
    do {
      const day = days?.at(startMs);
      const partEndMs = Math.min(endMs, day?.endMs ?? Infinity);
      const key = keyOf(visit, day?.name, groupings);
      const sum = sums.get(key) ?? { visit, day: day?.name, visits: 0, durationMs: 0, unknownMs: 0 };
      // The latest visit has the fence's latest name.
      sum.visit = visit;
      if (!overlaps || startMs === day?.startMs) sum.visits++;
      const unknownMs = gaps ? totalMs(clipGaps(gaps, startMs, partEndMs)) : 0;
      sum.durationMs += partEndMs - startMs - unknownMs;
      sum.unknownMs += unknownMs;
      if (sums.set(key, sum).size > MAX_REPORT_ROWS) throw tooManyRows();
      if (pacer.isDue(8)) await pacer.pause();
      startMs = partEndMs;
    } while (startMs < endMs);
  }
  return inOrder(sums, groupings, nameOf);
}

async function inOrder(
  sums: ReadonlyMap<string, Sum>,
  groupings: readonly Grouping[],
  nameOf: ReportOptions['nameOf'],
): Promise<Total[]> {
  const fields = groupings.flatMap((grouping) => FIELDS[grouping]);
  const totals: Total[] = [];
  const pacer = new Pacer();
  for (const key of await new SortedIds(sums.keys(), () => true).after(undefined, sums.size)) {
    const { visit, day, visits, durationMs, unknownMs } = sums.get(key) as Sum;
    const group: Group = {};
    for (const field of fields) group[field] = field === 'day' ? day : visit[field];
    if (group.vehicleId !== undefined) group.vehicleName = nameOf?.(group.vehicleId);
    if (group.fenceId !== undefined)
      group.fenceName = fenceDisplayName({ id: visit.fenceId, name: visit.fenceName }, nameOf);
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

function keyOf(
  { vehicleId, fenceId, fenceOwner = '' }: Visit,
  day: string | undefined,
  groupings: readonly Grouping[],
): string {
  const parts = { vehicle: vehicleId, fence: fenceId + KEY_SEPARATOR + fenceOwner, day };
  return groupings.map((grouping) => parts[grouping]).join(KEY_SEPARATOR);
}

function tooManyRows(): Refusal {
  const message = `This report has over ${MAX_REPORT_ROWS.toLocaleString('en')} rows: narrow from and to, or group by less.`;
  return new Refusal('invalid', message, 'groupBy');
}
