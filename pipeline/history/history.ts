import type { Alert, Visit } from '../../schemas/alert.ts';
import type { AlertsQuery, HistoryQuery, PositionsQuery, VisitsQuery } from '../../schemas/history-query.ts';
import { LIMITS } from '../../schemas/limits.ts';
import type { StoredPosition } from '../../schemas/position.ts';
import type { AreaQuery, Page } from '../../schemas/query.ts';
import { timeOfId } from '../../schemas/records/ids.ts';
import { Refusal } from '../../schemas/refusal.ts';
import type { Rejection } from '../../schemas/rejection.ts';
import type { Access } from '../access/access.ts';
import { ReadAhead } from '../concurrency/read-ahead.ts';
import type { Area, Point } from '../geo/box.ts';
import type { Query, Shortlist, SortKey } from '../ports/history.ts';
import { readUnrankedArea } from '../search/area.ts';
import { hasAttributes } from '../search/attribute-match.ts';
import { namedFilters, readTimeRange } from '../search/filters.ts';
import { pageSize, readCursor, toPage } from '../search/paging.ts';
import type { Context } from '../stream/context.ts';
import { show } from '../text/values.ts';

/** A search of one of the history's lists: the store shortlists, and `accepts` decides. */
export interface HistorySearch<Item> {
  query: Omit<Query, 'limit'> & { area?: Area };
  read(query: Query): Promise<Shortlist<Item>>;
  accepts(item: Item): boolean;
}

export interface HistoryPage<Item> extends Page<Item> {
  plan?: Record<string, unknown>;
}

export function positionSearch(
  context: Context,
  access: Access,
  given: PositionsQuery,
): HistorySearch<StoredPosition> {
  const { area, isInside } = readBounds(context, access, given);
  const attributes = namedFilters(given, 'attr');
  return {
    query: { ...readQuery(access, given, context.settings.timeZone), area },
    read: (query) => context.runtime.history.positions({ ...query, attributes }),
    accepts: (position) => isInside(position) && hasAttributes(position.attributes, attributes),
  };
}

export function alertSearch(context: Context, access: Access, given: AlertsQuery): HistorySearch<Alert> {
  const { area, isInside } = readBounds(context, access, given);
  return {
    query: { ...readQuery(access, given, context.settings.timeZone), area },
    read: (query) => context.runtime.history.alerts({ ...query, fenceId: given.fenceId, types: given.type }),
    accepts: isInside,
  };
}

/** A visit's place is where it began. */
export function visitSearch(
  context: Context,
  access: Access,
  given: VisitsQuery,
  timeZone = context.settings.timeZone,
): HistorySearch<Visit> {
  const { area, isInside } = readBounds(context, access, given);
  const { fenceId, type, open } = given;
  return {
    query: { ...readQuery(access, given, timeZone), area },
    read: (query) => context.runtime.history.visits({ ...query, fenceId, type, open }),
    accepts: isInside,
  };
}

export function rejectionSearch(
  context: Context,
  access: Access,
  given: HistoryQuery,
): HistorySearch<Rejection> {
  return {
    query: readQuery(access, given, context.settings.timeZone),
    read: (query) => context.runtime.history.rejections(query),
    accepts: () => true,
  };
}

/** Keeps asking until it has a page and one match more, or the end, so `next` is null exactly at the end. */
export async function readPage<Item>(
  search: HistorySearch<Item>,
  given: HistoryQuery,
): Promise<HistoryPage<Item>> {
  const size = pageSize(given);
  const matches: { item: Item; key: SortKey }[] = [];
  let after = readCursor(given.cursor);
  const plan: Record<string, unknown> = { shortlist: search.query.area };
  let rounds = 0;
  let candidates = 0;
  // Each round that falls short asks for more, since the exact test is evidently strict.
  for (let limit = size + 1; ; limit = Math.min(4 * limit, LIMITS.pageSize + 1)) {
    const shortlist = await search.read({ ...search.query, after, limit });
    // A store's tallies take in every owner's rows, so they would tell one owner where the others' vehicles went.
    const shown = search.query.owner === undefined ? shortlist.plan : { store: shortlist.plan.store };
    if (rounds++ === 0) Object.assign(plan, shown);
    candidates += shortlist.matches.length;
    matches.push(...shortlist.matches.filter(({ item }) => search.accepts(item)));
    if (matches.length > size || shortlist.matches.length < limit) break;
    after = shortlist.matches[limit - 1].key;
  }
  const page = toPage(matches, size);
  return given.explain ? { ...page, plan: { ...plan, rounds, candidates, matches: matches.length } } : page;
}

/** Every match, in order, holding one page at a time. */
export async function* allMatches<Item>(search: HistorySearch<Item>): AsyncGenerator<Item> {
  const limit = LIMITS.pageSize;
  const pages = new ReadAhead((after?: SortKey) => search.read({ ...search.query, after, limit }));
  for (let after: SortKey | undefined; ; ) {
    const { matches } = await pages.take(after);
    after = matches[limit - 1]?.key;
    if (after) pages.expect(after);
    for (const { item } of matches) if (search.accepts(item)) yield item;
    if (!after) return;
  }
}

export async function findAlert(context: Context, access: Access, id: string): Promise<Alert> {
  const fromMs = timeOfId(id);
  if (!Number.isNaN(fromMs)) {
    const search = alertSearch(context, access, {});
    const query = { ...search.query, fromMs, toMs: fromMs + 1 };
    for await (const alert of allMatches({ ...search, query })) if (alert.id === id) return alert;
  }
  throw new Refusal('not-found', `There is no alert ${show(id)}.`, 'id');
}

function readQuery(access: Access, given: HistoryQuery, timeZone: string): Omit<Query, 'limit'> {
  const { vehicleId, order } = given;
  return { owner: access.owner, vehicleId, ...readTimeRange(given, timeZone), descending: order === 'desc' };
}

function readBounds(
  context: Context,
  access: Access,
  given: AreaQuery,
): { area?: Area; isInside(point: Point): boolean } {
  const { shortlist, contains } = readUnrankedArea(context, access, given);
  return { area: shortlist, isInside: ({ latitude, longitude }) => contains(latitude, longitude) };
}
