import { LIMITS } from '../../schemas/limits.ts';
import type { Query, Shortlist } from '../ports/history.ts';

/** Asks for page after page, up to the query's limit. */
export async function scanHistory<Asked extends Query, Item>(
  ask: (query: Asked) => Promise<Shortlist<Item>>,
  query: Asked,
): Promise<Item[]> {
  const items: Item[] = [];
  for (let { after } = query; ; ) {
    const limit = Math.min(LIMITS.pageSize, query.limit - items.length);
    const { matches } = await ask({ ...query, after, limit });
    for (const { item } of matches) items.push(item);
    if (matches.length < limit || items.length >= query.limit) return items;
    after = matches[matches.length - 1].key;
  }
}
