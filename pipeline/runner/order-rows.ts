import type { Order, OrderStatus } from '../../schemas/order.ts';
import { KEY_SEPARATOR, NO_OWNER } from '../../schemas/scalars.ts';
import type { Row, RowChange, Store } from '../ports/store.ts';
import type { OrderBook, Revision } from '../rules/order-book.ts';
import { orderKey } from '../rules/order-life.ts';

// Orders as rows of the store, which dispatch commits with each step and any process reads.
const ORDERS = 'orders';
/** Keyed by status and then as `ORDERS` is. The value is the time of the order's last change. */
const BY_STATUS = 'orders-by-status';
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
  status?: OrderStatus;
  afterKey?: string;
  limit: number;
}

/** By owner and then id. Fewer than the limit only if there are no more. */
export async function scanOrders(
  store: Store,
  { owner, status, afterKey, limit }: OrderScan,
): Promise<Order[]> {
  const prefix = owner === undefined ? '' : orderKey({ owner, orderId: '' });
  if (status === undefined) {
    const rows = await store.scan(ORDERS, { prefix, after: afterKey, limit });
    return rows.map(({ value }) => JSON.parse(value));
  }
  const found: Order[] = [];
  for (let after = afterKey && statusKey(status, afterKey); found.length < limit; ) {
    const wanted = limit - found.length;
    const rows = await store.scan(BY_STATUS, { prefix: statusKey(status, prefix), after, limit: wanted });
    const orders = await readOrders(
      store,
      rows.map(({ key }) => key.slice(statusKey(status, '').length)),
    );
    // An order may have moved on between the two reads.
    for (const order of orders) if (order?.status === status) found.push(order);
    if (rows.length < wanted) break;
    after = rows[rows.length - 1].key;
  }
  return found;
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
        .flatMap(({ key, value }): RowChange[] => [
          { table: BY_STATUS, key, value: null, expected: value },
          { table: ORDERS, key: key.slice(prefix.length), value: null },
        ]);
      if (changes.length > 0) await store.write(changes);
      after = rows[KEYS_PER_READ - 1]?.key;
    }
  }
}

function statusKey(status: OrderStatus, key: string): string {
  return status + KEY_SEPARATOR + key;
}
