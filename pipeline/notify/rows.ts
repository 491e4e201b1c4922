import type { Row, RowChange, Store } from '../ports/store.ts';

export const ROWS_PER_SCAN = 500;

/** Runs `attempt` until the changes that it proposes are written, which needs what they expect to still hold. */
export async function transact<Result>(
  store: Store,
  attempt: () => Promise<{ changes: RowChange[]; result: Result }>,
): Promise<Result> {
  for (;;) {
    const { changes, result } = await attempt();
    if (changes.length === 0 || (await store.write(changes))) return result;
  }
}

/** Every row under a prefix, some at a time. The caller may delete those that it is given. */
export async function* scanAll(
  store: Store,
  table: string,
  range: { prefix: string; after?: string; descending?: boolean },
  limit = ROWS_PER_SCAN,
): AsyncGenerator<Row[]> {
  let { after } = range;
  for (;;) {
    const rows = await store.scan(table, { ...range, after, limit });
    if (rows.length > 0) yield rows;
    if (rows.length < limit) return;
    after = rows[rows.length - 1].key;
  }
}

/** If a row changes meanwhile, those that were read with it wait for the next call. */
export async function dropRows(
  store: Store,
  table: string,
  isSpent: (value: string) => boolean,
): Promise<void> {
  for await (const rows of scanAll(store, table, { prefix: '' })) {
    const spent = rows.filter(({ value }) => isSpent(value));
    if (spent.length > 0)
      await store.write(spent.map(({ key, value }) => ({ table, key, value: null, expected: value })));
  }
}
