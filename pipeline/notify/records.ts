import { hash } from 'node:crypto';
import type { Alert } from '../../schemas/alert.ts';
import type { DeliveryRecord, DeliveryStatus } from '../../schemas/delivery.ts';
import type { Destination } from '../../schemas/fence.ts';
import { KEY_SEPARATOR, NO_OWNER } from '../../schemas/keys.ts';
import type { RowChange, Store } from '../ports/store.ts';
import { hasAllTags } from '../search/tag-match.ts';
import { addressOf, isProgram } from './routing.ts';
import { hashedKey, ROWS_PER_SCAN, scanAll } from './rows.ts';

const RECORDS = 'deliveries';
/** Lists of records, such as those of one vehicle. Each key is a list's name followed by a record's id. */
export const INDEX = 'delivery-index';

export interface Selection {
  /** The fence's owner. */
  owner?: string;
  status?: DeliveryStatus;
  fenceId?: string;
  /** One vehicle, or any of several. */
  vehicleId?: string | readonly string[];
  tags?: readonly string[];
  alertId?: string;
  /** Either vehicle of an `around` fence's pair. It goes with no other filter. */
  pairedId?: string;
  /** The id to continue past. */
  after?: string;
  descending?: boolean;
}

/**
 * It starts with the alert's id, so records sort by time, and those of one alert lie together. Repair can withdraw an
 * alert and raise it again, and a program is told each time.
 */
export function deliveryId({ id, late, createdAt, superseded }: Alert, destination: Destination): string {
  const raising = late && isProgram(destination) ? createdAt : '';
  const occasion = superseded ? `${raising} withdrawn` : raising;
  return `${id}-${hash('sha256', id + addressOf(destination) + occasion, 'hex').slice(0, 12)}`;
}

export function ownerOf(record: DeliveryRecord): string {
  return record.alert.fenceOwner ?? NO_OWNER;
}

/** Hashed, because a tether's id names a vehicle that may be erased. */
export function fenceKey(owner: string, id: string): string {
  return hashedKey(owner, id);
}

/** Whether the fence with this `fenceKey` has a delivery that waits, or that could be sent again by hand. */
export async function hasUndelivered(store: Store, key: string): Promise<boolean> {
  return (await store.scan(INDEX, { prefix: listName('undelivered', key), limit: 1 })).length > 0;
}

export async function readRecords(
  store: Store,
  ids: readonly string[],
): Promise<(DeliveryRecord | undefined)[]> {
  return (await store.get(RECORDS, ids)).map((text) => (text === undefined ? undefined : JSON.parse(text)));
}

/**
 * Creates, replaces or deletes a record and its entries in the index, provided that the store still holds `before`.
 * The store compares texts, so pass `before` exactly as it was read.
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
  const { owner, status, fenceId, tags, alertId, descending } = selection;
  const vehicleIds = selection.vehicleId === undefined ? undefined : [selection.vehicleId].flat();
  const list = vehicleIds?.length === 1 ? listName('vehicle', vehicleIds[0]) : shortestList(selection);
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
        (vehicleIds?.includes(record.alert.vehicleId) ?? true) &&
        hasAllTags(record.alert.tags, tags),
    );
  }
}

/** Most records end as delivered. To keep the index small, those have no list by status: they are found by filtering. */
function listsOf(record: DeliveryRecord): string[] {
  const { status, alert } = record;
  const owner = ownerOf(record);
  const lasting = [
    listName('owner', owner),
    listName('fence', alert.fenceId),
    listName('vehicle', alert.vehicleId),
    ...(alert.aroundVehicleId ? [alert.vehicleId, alert.aroundVehicleId] : []).map((id) =>
      listName('pair', id),
    ),
  ];
  return status === 'delivered'
    ? lasting
    : [
        ...lasting,
        listName(status),
        listName(`owner-${status}`, owner),
        listName('undelivered', fenceKey(owner, alert.fenceId)),
      ];
}

function shortestList({ owner, status, fenceId, pairedId }: Selection): string | undefined {
  if (pairedId !== undefined) return listName('pair', pairedId);
  if (status !== undefined && status !== 'delivered') {
    return owner === undefined ? listName(status) : listName(`owner-${status}`, owner);
  }
  if (fenceId !== undefined) return listName('fence', fenceId);
  return owner === undefined ? undefined : listName('owner', owner);
}

function listName(...parts: string[]): string {
  return parts.join(KEY_SEPARATOR) + KEY_SEPARATOR;
}
