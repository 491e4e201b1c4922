import { fenceDisplayName } from '../../schemas/names.ts';
import type { Page } from '../../schemas/query.ts';
import { VISITS } from '../../schemas/records/visit.ts';
import type { Grouping, TimeOnSite, TimeOnSiteQuery } from '../../schemas/report.ts';
import { type Access, vehicleNameFor } from '../access/access.ts';
import type { Filters } from '../ports/history.ts';
import type { Context } from '../stream/context.ts';
import { isoTime } from '../text/iso-text.ts';
import { writeCsv } from '../text/write-csv.ts';
import { historySearch } from './history.ts';
import { judgedSinceMs } from './judged-since.ts';
import { addPresentGapsToColumns } from './open-visits.ts';
import { type Group, type ReportLayout, readReportQuery } from './report-table.ts';
import { type SumOptions, type VisitSum, VisitSums } from './visit-sums.ts';

const DEFAULT_GROUPINGS: Grouping[] = ['vehicle', 'fence'];

const FIELDS: Record<Grouping, (keyof TimeOnSite)[]> = {
  vehicle: ['vehicleId'],
  fence: ['fenceId', 'fenceName', 'fenceOwner'],
  day: ['day'],
};

export async function timeOnSite(
  context: Context,
  access: Access,
  query: TimeOnSiteQuery,
): Promise<Page<TimeOnSite> & { since?: string }> {
  const layout = readReportQuery(query, DEFAULT_GROUPINGS, context.settings.timeZone);
  await context.syncCatalogue();
  const { type = 'visit', minSeconds } = query;
  const { query: filters, contains } = historySearch(
    context,
    access,
    VISITS,
    { ...query, type },
    layout.timeZone,
  );
  const [sums, sinceMs] = await Promise.all([
    addUpVisits(context, layout, filters, { minSeconds, contains }),
    judgedSinceMs(context, access, query, filters),
  ]);
  const nameOf = (vehicleId: string): string | undefined => vehicleNameFor(context, access, vehicleId);
  const page = await sums.table.page((group) => showTimeOnSite(group, nameOf));
  return { ...page, since: sinceMs === undefined ? undefined : isoTime(sinceMs) };
}

async function addUpVisits(
  { runtime: { history, cells } }: Context,
  layout: ReportLayout,
  filters: Filters,
  tests: Pick<SumOptions, 'minSeconds' | 'contains'>,
): Promise<VisitSums> {
  const nowMs = Date.now();
  const sums = new VisitSums(layout, { ...filters, ...tests, nowMs });
  const { groupings } = layout;
  // A store can neither count overlaps once nor test an area exactly.
  const mayBeSummed = groupings.join() === 'fence' && !filters.area;
  const parts =
    mayBeSummed && history.visitsByFence
      ? history.visitsByFence({ ...filters, minSeconds: tests.minSeconds })
      : history.spans(VISITS, { ...filters, withFences: groupings.includes('fence') });
  for await (const part of parts) {
    if (Array.isArray(part)) await sums.addWhole(part);
    else {
      await addPresentGapsToColumns(cells, part, nowMs);
      await sums.add(part);
    }
  }
  return sums;
}

export async function timeOnSiteCsv(
  context: Context,
  access: Access,
  query: TimeOnSiteQuery,
): Promise<{ csv: string; since?: string }> {
  const { items, since } = await timeOnSite(context, access, query);
  const fields = [...new Set(query.groupBy ?? DEFAULT_GROUPINGS)].flatMap((grouping) => FIELDS[grouping]);
  // Programs may read the columns by their places, so the later ones come at the end.
  const names = fields.includes('vehicleId') ? (['vehicleName'] as const) : [];
  const csv = await writeCsv(
    [...fields, 'visits', 'durationSeconds', ...names, 'unknownSeconds'],
    items.map((row) => ({ ...row, unknownSeconds: row.unknownSeconds ?? 0 })),
  );
  return { csv, since };
}

export function showTimeOnSite(
  { vehicleId, fence, day, sum }: Group<VisitSum>,
  nameOf: (vehicleId: string) => string | undefined,
): TimeOnSite {
  return {
    vehicleId,
    vehicleName: vehicleId && nameOf(vehicleId),
    fenceId: fence?.fenceId,
    fenceName: fence && fenceDisplayName({ id: fence.fenceId, name: fence.fenceName }, nameOf),
    fenceOwner: fence?.fenceOwner,
    day,
    visits: sum.visits,
    durationSeconds: sum.durationMs / 1000,
    unknownSeconds: sum.unknownMs / 1000 || undefined,
  };
}
