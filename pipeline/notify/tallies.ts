import type { RowChange, Store } from '../ports/store.ts';
import type { Tallies, Tally } from './rate-limits.ts';
import { dropRows } from './rows.ts';

const TABLE = 'delivery-tallies';

export interface LoadedTallies {
  tallies: Tallies;
  /** What has changed since they were loaded, to be written only if nobody else has changed it. */
  changes(): RowChange[];
}

export async function loadTallies(store: Store, wanted: readonly string[]): Promise<LoadedTallies> {
  const keys = [...new Set(wanted)];
  const texts = keys.length === 0 ? [] : await store.get(TABLE, keys);
  const tallies: Tallies = new Map();
  for (const [index, text] of texts.entries())
    if (text !== undefined) tallies.set(keys[index], JSON.parse(text));
  const changes = (): RowChange[] =>
    keys
      .map((key, index) => ({
        table: TABLE,
        key,
        value: tallies.has(key) ? JSON.stringify(tallies.get(key)) : null,
        expected: texts[index] ?? null,
      }))
      .filter(({ value, expected }) => value !== expected);
  return { tallies, changes };
}

export function setTally(key: string, tally: Tally): RowChange {
  return { table: TABLE, key, value: JSON.stringify(tally) };
}

export function dropExpiredTallies(store: Store, nowMs: number): Promise<void> {
  return dropRows(store, TABLE, ({ value }) => {
    const tally: Tally = JSON.parse(value);
    return tally.expiresAtMs < nowMs && !tally.heldBack;
  });
}
