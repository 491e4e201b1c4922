import { expect } from 'vitest';
import type { History, Query, Shortlist, SortKey } from '../../pipeline/ports/history.ts';

/** An empty history. The contract calls `checkpoint`, where there is one, between some of its writes. */
export type OpenHistory = () => Promise<History & { checkpoint?(): Promise<void>; close(): Promise<void> }>;
export type Opened = Awaited<ReturnType<OpenHistory>>;

export async function readAll<Item>(
  read: (query: Query) => Promise<Shortlist<Item>>,
  query: Query,
): Promise<Item[]> {
  const items: Item[] = [];
  for (let after: SortKey | undefined; ; ) {
    const { matches } = await read({ ...query, after });
    expect(matches.length).toBeLessThanOrEqual(query.limit);
    items.push(...matches.map(({ item }) => item));
    if (matches.length < query.limit) return items;
    after = JSON.parse(JSON.stringify(matches.at(-1)?.key));
  }
}

/** In any order, of items or of their fields. */
export function expectSame(found: object[], expected: object[]): void {
  const texts = (items: object[]) =>
    items.map((item) => JSON.stringify(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))).sort();
  expect(texts(found)).toEqual(texts(expected));
}
