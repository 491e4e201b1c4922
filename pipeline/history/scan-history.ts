import { LIMITS } from '../../schemas/limits.ts';
import type { Row } from '../../schemas/records/columns.ts';
import type { RecordType } from '../../schemas/records/record.ts';
import type { History, Query } from '../ports/history.ts';

const FIRST_PAGE = 16;

/** Asks for page after page, up to the query's limit. */
export async function scanHistory<Item>(
  history: History,
  record: RecordType<Row, Item>,
  query: Query,
): Promise<Item[]> {
  const items: Item[] = [];
  for (let { after } = query; ; ) {
    const limit = Math.min(LIMITS.pageSize, query.limit - items.length);
    const { matches } = await history.search(record, { ...query, after, limit });
    for (const { item } of matches) items.push(item);
    if (matches.length < limit || items.length >= query.limit) return items;
    after = matches[matches.length - 1].key;
  }
}

/** The same for a reader that may stop at any match. Its pages start small, and grow. */
export async function* everyMatch<Item>(
  history: History,
  record: RecordType<Row, Item>,
  query: Omit<Query, 'limit'>,
): AsyncGenerator<Item> {
  for (let { after } = query, limit = FIRST_PAGE; ; limit = Math.min(LIMITS.pageSize, 2 * limit)) {
    const { matches } = await history.search(record, { ...query, after, limit });
    for (const { item } of matches) yield item;
    if (matches.length < limit) return;
    after = matches[limit - 1].key;
  }
}
