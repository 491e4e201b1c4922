import type { Alert } from '../../schemas/alert.ts';
import type { DeliveryRecord } from '../../schemas/delivery.ts';
import type { Destination } from '../../schemas/fence.ts';
import { readFenceLabel } from '../../schemas/records/fence-label.ts';
import type { RowChange, Store } from '../ports/store.ts';
import { type AlertBlock, AlertRow } from '../stream/blocks/alert-block.ts';
import { showAlert } from '../stream/blocks/alert-view.ts';
import type { Context } from '../stream/context.ts';
import { showAddress } from './delivery-view.ts';
import { tombstone } from './erasure.ts';
import { fencesWithDestinations } from './fence-bloom-filter.ts';
import { type DeletedFence, mayPrecedeDeletion, readDeletedFences } from './former-destinations.ts';
import { changeRecord, deliveryId, ownerOf, selectRecords } from './records.ts';
import { channelOf, destinationsFor, isNews, isRepeatFor, isSameAddress } from './routing.ts';

export const RECIPIENT_REMOVED =
  'The fence no longer has this recipient, or any other that is waiting for this alert.';

/** A fence that still exists has no `deletedAtMs`. */
type Recipients = Pick<DeletedFence, 'notify'> & Partial<DeletedFence>;

/**
 * Pairs a block's alerts with the destinations that want them: those that the fence has now, or its last ones if it
 * was deleted. Each fence is looked up once, and a row is read only if its fence has destinations.
 */
export async function recipientsOfBlock(
  { catalogue, runtime }: Context,
  block: AlertBlock,
  lastDeletionMs: number,
): Promise<Iterable<{ alert: Alert; destination: Destination }>> {
  const oldestMs = block.columns.createdAtMs.reduce((least, timeMs) => Math.min(least, timeMs), Infinity);
  const mayBeDeleted = mayPrecedeDeletion(oldestMs, lastDeletionMs);
  if (!catalogue.hasDestinations && !mayBeDeleted) return [];

  const filter = fencesWithDestinations(catalogue);
  // The filter does not know a fence that was deleted before the filter was made.
  const isFilterComplete = !mayPrecedeDeletion(oldestMs, Math.min(lastDeletionMs, filter.createdAtMs));
  const byFenceNumber = new Map<number, Recipients>();
  const deleted: { owner: string; id: string; number: number }[] = [];
  for (let number = 0; number < block.fenceLabels.length; number++) {
    const label = block.fenceLabels[number];
    if (isFilterComplete && !filter.mayHold(label)) continue;
    const { owner, id } = readFenceLabel(label);
    const fence = catalogue.fence(owner, id)?.definition;
    if (fence?.notify?.length) byFenceNumber.set(number, { notify: fence.notify });
    if (!fence && mayBeDeleted) deleted.push({ owner, id, number });
  }
  for (const [index, fence] of (await readDeletedFences(runtime.store, deleted)).entries()) {
    if (fence.notify.length > 0) byFenceNumber.set(deleted[index].number, fence);
  }
  return byFenceNumber.size === 0 ? [] : pair(block, byFenceNumber, runtime.log.backlogEndMs ?? 0);
}

/**
 * Where a delivery must go now. That is its own address, with its present secret, while the fence still sends this
 * type of alert there. Otherwise it is a destination of the fence that has no delivery of the alert, on the same
 * channel if there is one. It is undefined if there is none. The catalogue must be up to date.
 *
 * `guards` go in the same write as a change of address, so that the new recipient gets the alert only once.
 */
export async function presentRecipient(
  { catalogue, runtime: { store } }: Context,
  record: DeliveryRecord,
): Promise<{ destination?: Destination; guards: RowChange[] }> {
  const { alert } = record;
  const [owner, id] = [ownerOf(record), alert.fenceId];
  const fence =
    catalogue.fence(owner, id)?.definition ?? (await readDeletedFences(store, [{ owner, id }]))[0];
  const wanted = destinationsFor(alert.type, fence.notify ?? []).filter(
    (other) => !isRepeatFor(alert, other),
  );
  const same = wanted.find((other) => isSameAddress(other, record.destination));
  // Only those who got an alert are told that it is withdrawn.
  if (same || alert.superseded) return { destination: same, guards: [] };

  const siblings = await siblingsOf(store, record);
  const untold = wanted.filter(
    (other) => !siblings.some(({ destination }) => isSameAddress(other, destination)),
  );
  const destination =
    untold.find((other) => channelOf(other) === channelOf(record.destination)) ?? untold.at(0);
  if (!destination) return { guards: [] };
  // The write fails if a sibling changes meanwhile, as it does by taking the same address.
  const unchanged = siblings.flatMap((sibling) => changeRecord(sibling, sibling));
  return { destination, guards: [...unchanged, tombstone(deliveryId(alert, destination), alert)] };
}

/** The delivery, for its present recipient. What it had to say of one address's caps is not true of another's. */
export function readdress(record: DeliveryRecord, destination: Destination): DeliveryRecord {
  if (isSameAddress(record.destination, destination)) return { ...record, destination };
  const attempts = record.attempts.map((attempt) => ({ to: showAddress(record.destination), ...attempt }));
  return { ...record, destination, attempts, heldBack: undefined, cappedUntilMs: undefined };
}

function* pair(
  block: AlertBlock,
  byFenceNumber: Map<number, Recipients>,
  backlogEndMs: number,
): Generator<{ alert: Alert; destination: Destination }> {
  const row = new AlertRow();
  for (let index = 0; index < block.rowCount; index++) {
    const recipients = byFenceNumber.get(block.columns.fenceNumber[index]);
    if (!recipients || !isNews(row.read(block, index))) continue;
    // It was in the users' topic before Fenceline first started.
    if (row.timeMs < backlogEndMs) continue;
    if (!mayPrecedeDeletion(row.createdAtMs, recipients.deletedAtMs ?? Infinity)) continue;
    const destinations = destinationsFor(row.type, recipients.notify);
    if (destinations.length === 0) continue;
    const alert = showAlert(row);
    for (const destination of destinations) yield { alert, destination };
  }
}

/** The other deliveries of the same alert. */
async function siblingsOf(store: Store, { id, alert }: DeliveryRecord): Promise<DeliveryRecord[]> {
  const all: DeliveryRecord[] = [];
  for await (const records of selectRecords(store, { alertId: alert.id })) all.push(...records);
  return all.filter((other) => other.id !== id);
}
