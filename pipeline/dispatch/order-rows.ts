import { KEY_SEPARATOR, NO_OWNER } from '../../schemas/keys.ts';
import { ORDER_STATUSES, type Order, type OrderStatus } from '../../schemas/order.ts';
import { compareIds } from '../collections/sorted-ids.ts';
import type { Row, RowChange, RowRange, Store } from '../ports/store.ts';
import type { OrderBook, Revision } from './order-book.ts';
import { orderKey } from './order-life.ts';

// Orders are kept as rows of the store. Dispatch commits them with each step, and any process can read them.
const ORDERS = 'orders';
/** Keyed by status and then as `ORDERS` is. The value is the time of the order's last change. */
const BY_STATUS = 'orders-by-status';
/** Keyed by an order's id and then its owner, for an admin who gives only the id. */
const OWNERS = 'orders-owners';
const WAITING_COUNTS = 'orders-waiting';
const KEYS_PER_READ = 2000;

export function rowsOf(revisions: readonly Revision[], book: OrderBook): RowChange[] {
  const net = new Map<string, Revision>();
  for (const revision of revisions) {
    const key = orderKey(revision.after);
    net.set(key, { before: (net.get(key) ?? revision).before, after: revision.after });
  }
  const rows: RowChange[] = [];
  const owners = new Set<string>();
  for (const [key, { before, after }] of net) {
    if (before && before.status !== after.status) {
      rows.push({ table: BY_STATUS, key: statusKey(before.status, key), value: null });
    }
    rows.push({ table: BY_STATUS, key: statusKey(after.status, key), value: after.timestamp });
    rows.push({ table: ORDERS, key, value: JSON.stringify(after) });
    if (!before && after.owner !== undefined)
      rows.push({ table: OWNERS, key: ownerKey(after.orderId, after.owner), value: after.owner });
    owners.add(after.owner ?? NO_OWNER);
  }
  for (const owner of owners) {
    const count = book.waitingCount(owner);
    rows.push({ table: WAITING_COUNTS, key: owner + KEY_SEPARATOR, value: count > 0 ? String(count) : null });
  }
  return rows;
}

export async function readOrders(store: Store, keys: readonly string[]): Promise<(Order | undefined)[]> {
  const orders: (Order | undefined)[] = [];
  for (let start = 0; start < keys.length; start += KEYS_PER_READ) {
    const values = await store.get(ORDERS, keys.slice(start, start + KEYS_PER_READ));
    for (const value of values) orders.push(value === undefined ? undefined : JSON.parse(value));
  }
  return orders;
}

export interface OrderScan {
  /** Undefined matches every owner. */
  owner?: string;
  statuses?: readonly OrderStatus[];
  afterKey?: string;
  limit: number;
}

/** Lists orders by owner and then by id. It gives fewer than the limit only if there are no more. */
export async function scanOrders(
  store: Store,
  { owner, statuses, afterKey, limit }: OrderScan,
): Promise<Order[]> {
  const prefix = owner === undefined ? '' : orderKey({ owner, orderId: '' });
  if (statuses === undefined) {
    const rows = await store.scan(ORDERS, { prefix, after: afterKey, limit });
    return rows.map(({ value }) => JSON.parse(value));
  }
  const found: Order[] = [];
  for (let after = afterKey; found.length < limit; ) {
    const wanted = limit - found.length;
    const keys = await keysWithStatus(store, statuses, { prefix, after, limit: wanted });
    // An order may have moved on between the two reads.
    for (const order of await readOrders(store, keys))
      if (order && statuses.includes(order.status)) found.push(order);
    if (keys.length < wanted) break;
    after = keys.at(-1);
  }
  return found;
}

/** When each order with one of the statuses last changed, some at a time. An order that advances meanwhile is still met. */
export async function* changeTimes(
  store: Store,
  owner: string | undefined,
  statuses: readonly OrderStatus[],
): AsyncGenerator<{ key: string; orderId: string; timestamp: string }[]> {
  for (const status of ORDER_STATUSES.filter((each) => statuses.includes(each))) {
    const prefix = statusKey(status, owner === undefined ? '' : orderKey({ owner, orderId: '' }));
    for (let after: string | undefined = prefix; after !== undefined; ) {
      const rows: Row[] = await store.scan(BY_STATUS, { prefix, after, limit: KEYS_PER_READ });
      yield rows.map(({ key, value }) => {
        const [, its, orderId] = key.split(KEY_SEPARATOR);
        return { key: orderKey({ owner: its, orderId }), orderId, timestamp: value };
      });
      after = rows[KEYS_PER_READ - 1]?.key;
    }
  }
}

export async function ownersWithOrder(store: Store, orderId: string, limit: number): Promise<string[]> {
  return (await store.scan(OWNERS, { prefix: ownerKey(orderId, ''), limit })).map(({ value }) => value);
}

/** How many of an owner's orders are searching or offered. */
export async function waitingCount(store: Store, owner: string): Promise<number> {
  const [count = 0] = await store.get(WAITING_COUNTS, [owner + KEY_SEPARATOR]);
  return Number(count);
}

export async function isAnyWaiting(store: Store): Promise<boolean> {
  return (await store.scan(WAITING_COUNTS, { prefix: '', limit: 1 })).length > 0;
}

/** Deletes the orders that finished before a time. Dispatch never writes to those again. */
export async function dropFinishedOrders(store: Store, beforeMs: number): Promise<void> {
  for (const status of ['completed', 'cancelled', 'expired'] as const) {
    const prefix = statusKey(status, '');
    for (let after: string | undefined = prefix; after !== undefined; ) {
      const rows: Row[] = await store.scan(BY_STATUS, { prefix, after, limit: KEYS_PER_READ });
      const changes = rows
        .filter(({ value }) => Date.parse(value) < beforeMs)
        .flatMap(({ key, value }): RowChange[] => {
          const [, owner, orderId] = key.split(KEY_SEPARATOR);
          return [
            { table: BY_STATUS, key, value: null, expected: value },
            { table: ORDERS, key: orderKey({ owner, orderId }), value: null },
            { table: OWNERS, key: ownerKey(orderId, owner), value: null },
          ];
        });
      if (changes.length > 0) await store.write(changes);
      after = rows[KEYS_PER_READ - 1]?.key;
    }
  }
}

function statusKey(status: OrderStatus, key: string): string {
  return status + KEY_SEPARATOR + key;
}

function ownerKey(orderId: string, owner: string): string {
  return orderId + KEY_SEPARATOR + owner;
}

/** The statuses are read from first to last, so that an order that advances during the reads is still found. */
async function keysWithStatus(
  store: Store,
  statuses: readonly OrderStatus[],
  { prefix, after, limit }: RowRange,
): Promise<string[]> {
  const keys = new Set<string>();
  for (const status of ORDER_STATUSES.filter((each) => statuses.includes(each))) {
    const range = { prefix: statusKey(status, prefix), after: after && statusKey(status, after), limit };
    for (const { key } of await store.scan(BY_STATUS, range))
      keys.add(key.slice(statusKey(status, '').length));
  }
  return [...keys].sort(compareIds).slice(0, limit);
}
