import type { Alert, Visit } from '../../schemas/alert.ts';
import type { HistoryQuery } from '../../schemas/history-query.ts';
import { LIMITS } from '../../schemas/limits.ts';
import type { AreaQuery, Page } from '../../schemas/query.ts';
import { ALERTS } from '../../schemas/records/alert.ts';
import type { Row } from '../../schemas/records/columns.ts';
import { timeOfId } from '../../schemas/records/ids.ts';
import type { RecordType } from '../../schemas/records/record.ts';
import { REJECTIONS } from '../../schemas/records/rejection.ts';
import { VISITS } from '../../schemas/records/visit.ts';
import { Refusal } from '../../schemas/refusal.ts';
import type { Rejection } from '../../schemas/rejection.ts';
import { type Access, maySee } from '../access/access.ts';
import { shownTo } from '../access/shown-alert.ts';
import { ReadAhead } from '../concurrency/read-ahead.ts';
import type { Point } from '../geo/box.ts';
import type { Query, Shortlist, SortKey } from '../ports/history.ts';
import { readUnrankedArea } from '../search/area.ts';
import { matchesFilter } from '../search/attribute-match.ts';
import { readAttributeQuery } from '../search/attribute-query.ts';
import { readTimeRange } from '../search/filters.ts';
import { pageSize, readCursor, toPage } from '../search/paging.ts';
import { hasAllTags } from '../search/tag-match.ts';
import type { Context } from '../stream/context.ts';
import { show } from '../text/values.ts';
import { addPresentGaps } from './open-visits.ts';

/** Each read searches afresh, so fewer and larger ones are quicker. */
const ROWS_PER_READ = 10_000;

/** A search of one record. The store may return too much, and `accepts` makes the exact test. */
export interface HistorySearch<Item> {
  query: Omit<Query, 'limit'>;
  read(query: Query): Promise<Shortlist<Item>>;
  accepts(item: Item): boolean;
  /** The part of that test which concerns the area. */
  contains(latitude: number, longitude: number): boolean;
}

export interface HistoryPage<Item> extends Page<Item> {
  plan?: Record<string, unknown>;
}

/** Every filter that a list can take. Each route's schema says which of them its list does take. */
type ListQuery = HistoryQuery &
  AreaQuery & {
    fenceId?: string;
    type?: string | string[];
    open?: boolean;
    superseded?: boolean;
    minSeconds?: number;
  };

type Span = Pick<Visit, 'start' | 'durationSeconds' | 'unknownSeconds'>;

export function historySearch<Item>(
  context: Context,
  access: Access,
  record: RecordType<Row, Item>,
  given: ListQuery,
  timeZone = context.settings.timeZone,
): HistorySearch<Item> {
  const { vehicleId, tag: tags, order, fenceId, type, open, superseded, minSeconds } = given;
  const { shortlist: area, contains } = readUnrankedArea(context, access, given);
  const attributes = readAttributeQuery(given, 'attr');
  const types = typeof type === 'string' ? [type] : type;
  const filters = {
    owner: access.owner,
    vehicleId,
    tags,
    area,
    attributes,
    fenceId,
    types,
    open,
    superseded,
  };
  return {
    query: { ...filters, ...readTimeRange(given, timeZone), descending: order === 'desc' },
    async read(query: Query): Promise<Shortlist<Item>> {
      const shortlist = await context.runtime.history.search(record, query);
      for (const match of shortlist.matches) match.item = shownTo(access, match.item as object) as Item;
      return shortlist;
    },
    contains,
    accepts(item: Item): boolean {
      const {
        latitude,
        longitude,
        attributes: own,
      } = item as Point & { attributes?: Record<string, unknown> };
      return (
        contains(latitude, longitude) &&
        matchesFilter(own, attributes) &&
        (!minSeconds || secondsSoFar(item as Span) >= minSeconds)
      );
    },
  };
}

/** An open span has no duration yet, so it counts up to now. */
function secondsSoFar({ start, durationSeconds, unknownSeconds = 0 }: Span): number {
  return durationSeconds ?? (Date.now() - Date.parse(start)) / 1000 - unknownSeconds;
}

/** A rejected input is stored with no tags, so this search goes by those that its vehicle has now. */
export function rejectionSearch(
  context: Context,
  access: Access,
  given: HistoryQuery,
): HistorySearch<Rejection> {
  function accepts({ vehicleId = '' }: Rejection): boolean {
    const { owner, tags } = context.catalogue.profileOf(vehicleId);
    return hasAllTags(maySee(access, owner) ? tags : [], given.tag);
  }
  return { ...historySearch(context, access, REJECTIONS, given), accepts };
}

/** A search of visits, in which the open ones have their gaps up to now. */
export function visitSearch(context: Context, access: Access, given: ListQuery): HistorySearch<Visit> {
  const nowMs = Date.now();
  const search = historySearch(context, access, VISITS, given);
  async function read(query: Query): Promise<Shortlist<Visit>> {
    const shortlist = await search.read(query);
    await addPresentGaps(
      context.runtime.cells,
      shortlist.matches.map(({ item }) => item),
      nowMs,
    );
    return shortlist;
  }
  return { ...search, read };
}

/** Reads one match more than the page holds, so that `next` is null exactly when there are no more. */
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
  // A round falls short when the exact test turns many rows away, so the next one asks for more.
  for (let limit = size + 1; ; limit = Math.min(4 * limit, LIMITS.pageSize + 1)) {
    const shortlist = await search.read({ ...search.query, after, limit });
    // The store's figures count every owner's rows, so they could tell one owner where the others' vehicles went.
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
  const limit = ROWS_PER_READ;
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
    const search = historySearch(context, access, ALERTS, { superseded: true });
    const query = { ...search.query, fromMs, toMs: fromMs + 1 };
    for await (const alert of allMatches({ ...search, query })) if (alert.id === id) return alert;
  }
  throw new Refusal('not-found', `There is no alert ${show(id)}.`, 'id');
}
