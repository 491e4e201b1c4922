import { hash } from 'node:crypto';
import { KEY_SEPARATOR } from '../../schemas/keys.ts';
import type { Row, RowChange, Store } from '../ports/store.ts';

export const ROWS_PER_SCAN = 500;

/** An optimistic transaction: if another writer has changed a row that `attempt` read, `attempt` runs again. */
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

/** If a row changes meanwhile, the rows that were read with it are left for the next call. */
export async function dropRows(
  store: Store,
  table: string,
  isExpired: (row: Row) => boolean | Promise<boolean>,
): Promise<void> {
  for await (const rows of scanAll(store, table, { prefix: '' })) {
    const verdicts = await Promise.all(rows.map(isExpired));
    const expired = rows.filter((_, index) => verdicts[index]);
    if (expired.length > 0)
      await store.write(expired.map(({ key, value }) => ({ table, key, value: null, expected: value })));
  }
}

/** For a row that names a vehicle or an address, and may stay after the vehicle is erased. */
export function hashedKey(...parts: string[]): string {
  return hash('sha256', parts.join(KEY_SEPARATOR), 'base64url').slice(0, 24);
}
