import { KEY_SEPARATOR } from '../../../schemas/keys.ts';
import { scanAll } from '../../notify/rows.ts';
import type { Store } from '../../ports/store.ts';
import type { Task } from './tasks.ts';

/** Format 1 kept here the backlogs that waited for their vehicle's next position. */
const UNDECIDED_TABLE = 'undecided-backlogs';

interface Backlog {
  fromMs: number;
  toMs: number;
  receivedAtMs: number;
}

export function readFormat1Backlog(key: string, { fromMs, toMs, receivedAtMs }: Backlog): Task {
  const vehicleId = key.slice(key.indexOf(KEY_SEPARATOR) + 1);
  return { vehicleId, ranges: [[fromMs, toMs]], receivedAtMs, dueAtMs: 0 };
}

/** A row whose vehicle has a backlog in the other table is left for a later call. */
export async function moveUndecidedBacklogs(store: Store, table: string): Promise<void> {
  for await (const rows of scanAll(store, UNDECIDED_TABLE, { prefix: '' })) {
    const moves = rows.map(({ key, value }) => [
      { table, key, value, expected: null },
      { table: UNDECIDED_TABLE, key, value: null, expected: value },
    ]);
    await Promise.all(moves.map((changes) => store.write(changes)));
  }
}
