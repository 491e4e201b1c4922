import type { Destination } from '../../schemas/fence.ts';
import type { Store } from '../ports/store.ts';
import type { DeletedFence } from './former-destinations.ts';
import { changeRecord, INDEX, readRecords, selectRecords } from './records.ts';
import { transact } from './rows.ts';

/** The key of the row that says that `indexFormat1Deliveries` has finished. It is in no list. */
const INDEXED = 'indexed';

/** Format 1 kept the destinations that each edit of a fence took away, oldest first. */
export type Format1Edits = { untilMs: number; notify: Destination[]; deleted?: boolean }[];

/** If the last edit was no deletion, the fence still exists, or it had no destinations when it was deleted. */
export function readFormat1Edits(edits: Format1Edits): DeletedFence {
  const { untilMs, notify, deleted } = edits[edits.length - 1];
  return { deletedAtMs: untilMs, notify: deleted ? notify : [] };
}

/** Format 1 had no list of each fence's undelivered records. This files them once, and can be run again after a crash. */
export async function indexFormat1Deliveries(store: Store): Promise<void> {
  if ((await store.get(INDEX, [INDEXED]))[0] !== undefined) return;
  for (const status of ['pending', 'failed', 'held', 'unconfigured'] as const) {
    for await (const found of selectRecords(store, { status })) {
      const fileOne = ({ id }: { id: string }): Promise<undefined> =>
        transact(store, async () => {
          const [record] = await readRecords(store, [id]);
          const entries = record
            ? changeRecord(undefined, record).filter(({ table }) => table === INDEX)
            : [];
          return { changes: record ? [...changeRecord(record, record), ...entries] : [], result: undefined };
        });
      await Promise.all(found.map(fileOne));
    }
  }
  await store.write([{ table: INDEX, key: INDEXED, value: '1' }]);
}
