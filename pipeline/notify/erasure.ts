import type { Alert } from '../../schemas/alert.ts';
import type { DeliveryRecord, LogPlace } from '../../schemas/delivery.ts';
import type { RowChange, Store } from '../ports/store.ts';
import { type Erasure, erases } from '../stream/signals.ts';
import { changeRecord, readRecords, selectRecords } from './records.ts';
import { MAX_ALERT_AGE_MS } from './routing.ts';
import { hashedKey, transact } from './rows.ts';
import { setTally } from './tallies.ts';

/** Removes a vehicle's records, and with them the messages that have yet to go. */
export async function eraseDeliveries(store: Store, erasure: Erasure, place: LogPlace): Promise<void> {
  const remove = (record: DeliveryRecord): RowChange[] => {
    const { id, alert, origin } = record;
    if (!erases(erasure, alert)) return [];
    // If the erasure is read again, the alerts that came after it must stay. Times are compared as well as offsets,
    // because offsets start again from 0 in a topic that was made anew.
    if (origin.offset > place.offset && origin.timeMs >= place.timeMs) return [];
    const removal = changeRecord(record, undefined);
    return record.status === 'pending' ? removal : [...removal, tombstone(id, alert)];
  };
  const { vehicleId, ofPairs } = erasure;
  for await (const records of selectRecords(store, ofPairs ? { pairedId: vehicleId } : { vehicleId })) {
    await removeRecords(store, records, remove);
  }
}

/** Says that an alert has been dealt with for one address, though no record has that id. A replay then skips it. */
export function tombstone(deliveryId: string, alert: Alert): RowChange {
  const expiresAtMs = Date.parse(alert.timestamp) + MAX_ALERT_AGE_MS;
  return setTally(tombstoneKey(deliveryId, alert), { expiresAtMs });
}

/** If the same positions are sent anew after an erasure, their alert has another `createdAt`, and so it is sent. */
export function tombstoneKey(deliveryId: string, alert: Alert): string {
  return hashedKey('erased', deliveryId, alert.createdAt);
}

/** Retention. A record stays while it is pending, and for the 24 hours in which a replay could send its alert again. */
export async function dropOldDeliveries(store: Store, beforeMs: number, nowMs: number): Promise<void> {
  const isOld = ({ alert }: DeliveryRecord): boolean =>
    Date.parse(alert.timestamp) < Math.min(beforeMs, nowMs - MAX_ALERT_AGE_MS);
  for await (const records of selectRecords(store, {})) {
    await removeRecords(store, records.filter(isOld), (record) =>
      record.status === 'pending' ? [] : changeRecord(record, undefined),
    );
    if (!records.every(isOld)) return;
  }
}

async function removeRecords(
  store: Store,
  records: readonly DeliveryRecord[],
  remove: (record: DeliveryRecord) => RowChange[],
): Promise<void> {
  if (records.length === 0) return;
  if (await store.write(records.flatMap(remove))) return;
  // An attempt changed a record meanwhile. A large write could keep losing that race, so remove them one by one.
  const removeOne = async ({ id }: DeliveryRecord): Promise<{ changes: RowChange[]; result: undefined }> => {
    const [record] = await readRecords(store, [id]);
    return { changes: record ? remove(record) : [], result: undefined };
  };
  await Promise.all(records.map((record) => transact(store, () => removeOne(record))));
}
