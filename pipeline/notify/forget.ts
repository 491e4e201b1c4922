import type { Alert } from '../../schemas/alert.ts';
import type { DeliveryRecord, LogPlace } from '../../schemas/delivery.ts';
import { NO_OWNER } from '../../schemas/scalars.ts';
import type { RowChange, Store } from '../ports/store.ts';
import type { Erasure } from '../stream/signals.ts';
import { MAX_ALERT_AGE_MS } from './notification.ts';
import { hashedKey } from './notification-limits.ts';
import { changeRecord, readRecords, selectRecords } from './records.ts';
import { transact } from './rows.ts';
import { setTally } from './tallies.ts';

/** Removes a vehicle's records, and with them the messages that have yet to go. */
export async function eraseDeliveries(store: Store, erasure: Erasure, place: LogPlace): Promise<void> {
  const remove = (record: DeliveryRecord): RowChange[] => {
    const { id, alert, origin } = record;
    if (erasure.owner !== undefined && (alert.owner ?? NO_OWNER) !== erasure.owner) return [];
    // An erasure that is read again spares what followed it. Times guard against a topic that began anew.
    if (origin.offset > place.offset && origin.timeMs >= place.timeMs) return [];
    const removal = changeRecord(record, undefined);
    if (record.status === 'pending') return removal;
    const expiresAtMs = Date.parse(alert.timestamp) + MAX_ALERT_AGE_MS;
    return [...removal, setTally(erasureMark(id, alert), { expiresAtMs })];
  };
  for await (const records of selectRecords(store, { vehicleId: erasure.vehicleId })) {
    await removeRecords(store, records, remove);
  }
}

/**
 * The key of a tally that stands in for an erased record, so that its alert is not sent again if it is read again.
 * The same positions sent anew make an alert with another `createdAt`, which is sent.
 */
export function erasureMark(deliveryId: string, alert: Alert): string {
  return hashedKey('erased', deliveryId, alert.createdAt);
}

/** Retention. A record stays while it is pending, and while it is what keeps its alert from being sent twice. */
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
  // An attempt ended meanwhile. One by one, the removal cannot lose that race for ever.
  const removeOne = async ({ id }: DeliveryRecord): Promise<{ changes: RowChange[]; result: undefined }> => {
    const [record] = await readRecords(store, [id]);
    return { changes: record ? remove(record) : [], result: undefined };
  };
  await Promise.all(records.map((record) => transact(store, () => removeOne(record))));
}
