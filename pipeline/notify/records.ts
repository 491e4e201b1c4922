import { hash } from 'node:crypto';
import type { DeliveryRecord, DeliveryStatus } from '../../schemas/delivery.ts';
import type { Destination } from '../../schemas/fence.ts';
import { KEY_SEPARATOR, NO_OWNER } from '../../schemas/scalars.ts';
import type { RowChange, Store } from '../ports/store.ts';
import { addressOf } from './notification.ts';
import { ROWS_PER_SCAN, scanAll } from './rows.ts';

const RECORDS = 'deliveries';
/** Each key is one of a record's `listsOf`, then its id. */
const INDEX = 'delivery-index';

export interface Selection {
  /** The fence's owner. */
  owner?: string;
  status?: DeliveryStatus;
  fenceId?: string;
  vehicleId?: string;
  alertId?: string;
  /** The id to continue past. */
  after?: string;
  descending?: boolean;
}

/** It starts with the alert's id, so records lie in order of time, and an alert's lie together. */
export function deliveryId(alertId: string, destination: Destination): string {
  return `${alertId}-${hash('sha256', alertId + addressOf(destination), 'hex').slice(0, 12)}`;
}

export function ownerOf(record: DeliveryRecord): string {
  return record.alert.fenceOwner ?? NO_OWNER;
}

export async function readRecords(
  store: Store,
  ids: readonly string[],
): Promise<(DeliveryRecord | undefined)[]> {
  return (await store.get(RECORDS, ids)).map((text) => (text === undefined ? undefined : JSON.parse(text)));
}

/**
 * Creates, replaces or deletes a record, and its place in the lists, provided that it is still `before`.
 * That must be as it was read: parsing and writing our own JSON gives the same text.
 */
export function changeRecord(
  before: DeliveryRecord | undefined,
  after: DeliveryRecord | undefined,
): RowChange[] {
  const id = (before ?? after)?.id ?? '';
  const [oldLists, newLists] = [before, after].map((record) => (record ? listsOf(record) : []));
  const index = (lists: string[], except: string[], value: string | null): RowChange[] =>
    lists.filter((list) => !except.includes(list)).map((list) => ({ table: INDEX, key: list + id, value }));
  const [expected, value] = [before, after].map((record) => (record ? JSON.stringify(record) : null));
  return [
    { table: RECORDS, key: id, value, expected },
    ...index(oldLists, newLists, null),
    ...index(newLists, oldLists, '1'),
  ];
}

/** The records that match, in order of their alerts' times, some at a time. */
export async function* selectRecords(
  store: Store,
  selection: Selection,
  chunkSize = ROWS_PER_SCAN,
): AsyncGenerator<DeliveryRecord[]> {
  const { owner, status, fenceId, vehicleId, alertId, descending } = selection;
  const list = shortestList(selection);
  const after = selection.after === undefined ? undefined : (list ?? '') + selection.after;
  const prefix = (list ?? '') + (alertId === undefined ? '' : `${alertId}-`);
  for await (const rows of scanAll(store, list ? INDEX : RECORDS, { prefix, after, descending }, chunkSize)) {
    const records: (DeliveryRecord | undefined)[] = list
      ? await readRecords(
          store,
          rows.map(({ key }) => key.slice(list.length)),
        )
      : rows.map(({ value }) => JSON.parse(value));
    yield records.filter(
      (record): record is DeliveryRecord =>
        record !== undefined &&
        (owner === undefined || ownerOf(record) === owner) &&
        (status === undefined || record.status === status) &&
        (fenceId === undefined || record.alert.fenceId === fenceId) &&
        (vehicleId === undefined || record.alert.vehicleId === vehicleId),
    );
  }
}

/** Most records end as delivered, so those are found by filtering another list and have none of their own. */
function listsOf(record: DeliveryRecord): string[] {
  const { status, alert } = record;
  const owner = ownerOf(record);
  const lasting = [
    listName('owner', owner),
    listName('fence', alert.fenceId),
    listName('vehicle', alert.vehicleId),
  ];
  return status === 'delivered'
    ? lasting
    : [...lasting, listName(status), listName(`owner-${status}`, owner)];
}

function shortestList({ owner, status, fenceId, vehicleId }: Selection): string | undefined {
  if (vehicleId !== undefined) return listName('vehicle', vehicleId);
  if (status !== undefined && status !== 'delivered') {
    return owner === undefined ? listName(status) : listName(`owner-${status}`, owner);
  }
  if (fenceId !== undefined) return listName('fence', fenceId);
  return owner === undefined ? undefined : listName('owner', owner);
}

function listName(...parts: string[]): string {
  return parts.join(KEY_SEPARATOR) + KEY_SEPARATOR;
}
