import { ORDER_STATUSES, type Order, type OrderQuery } from '../../schemas/order.ts';
import type { Page } from '../../schemas/query.ts';
import type { Access } from '../access/access.ts';
import { compareIds } from '../collections/sorted-ids.ts';
import { Pacer } from '../concurrency/pacer.ts';
import type { Store } from '../ports/store.ts';
import { PagePicker } from '../search/page-picker.ts';
import { pageSize, readCursor, toPage } from '../search/paging.ts';
import { hasAllTags } from '../search/tag-match.ts';
import { textTest } from '../search/text-match.ts';
import type { Context } from '../stream/context.ts';
import { orderKey } from './order-life.ts';
import { changeTimes, readOrders, scanOrders } from './order-rows.ts';

const ORDERS_PER_STEP = 1000;

type TimeKey = [timestamp: string, key: string];

/** By owner and id or, with `order`, by the time of their last change. */
export function listOrders(
  { runtime: { store } }: Context,
  { owner }: Access,
  query: OrderQuery,
): Promise<Page<Order>> {
  return (query.order ? listByTime : listById)(store, owner, query);
}

async function listById(store: Store, owner: string | undefined, query: OrderQuery): Promise<Page<Order>> {
  let afterKey = readCursor(query.cursor, ['string'])?.[0] as string | undefined;
  const limit = pageSize(query);
  const passes = orderTest(query);
  const orders: Order[] = [];
  const pacer = new Pacer();
  // Only the status has an index. The other filters read on, in larger steps, until the page is full.
  for (let step = limit + 1; ; step = Math.max(step, ORDERS_PER_STEP)) {
    const some = await scanOrders(store, { owner, statuses: query.status, afterKey, limit: step });
    if (orders.push(...some.filter(passes)) > limit || some.length < step) break;
    afterKey = orderKey(some[step - 1]);
    if (pacer.isDue(step)) await pacer.pause();
  }
  return toPage(
    orders.map((item) => ({ item, key: [orderKey(item)] })),
    limit,
  );
}

/** It reads the whole index of the statuses. An index by time would cost dispatch two more writes for each change. */
async function listByTime(store: Store, owner: string | undefined, query: OrderQuery): Promise<Page<Order>> {
  const sign = query.order === 'desc' ? -1 : 1;
  const picker = new PagePicker<string, TimeKey>(
    pageSize(query),
    readCursor(query.cursor, ['string', 'string']) as TimeKey | undefined,
    (a, b) => sign * (compareIds(a[0], b[0]) || compareIds(a[1], b[1])),
  );
  const holdsText = textTest(query.q);
  const passes = orderTest(query);
  const pacer = new Pacer();
  for await (const changes of changeTimes(store, owner, query.status ?? ORDER_STATUSES)) {
    const found = holdsText ? changes.filter(({ orderId }) => holdsText(orderId)) : changes;
    const orders =
      (query.vehicleId ?? query.tag) &&
      (await readOrders(
        store,
        found.map(({ key }) => key),
      ));
    for (const [place, { key, timestamp }] of found.entries())
      if (!orders || passes(orders[place])) picker.offer(key, [timestamp, key]);
    if (pacer.isDue(changes.length)) await pacer.pause();
  }
  const { items, next } = picker.page();
  // An order that moves on during the search is met under two statuses, and may no longer match.
  return { items: (await readOrders(store, [...new Set(items)])).filter(passes), next };
}

function orderTest({ q, status, vehicleId, tag }: OrderQuery): (order: Order | undefined) => order is Order {
  const holdsText = textTest(q);
  return (order): order is Order =>
    order !== undefined &&
    (holdsText?.(order.orderId) ?? true) &&
    (status?.includes(order.status) ?? true) &&
    (vehicleId?.includes(order.vehicleId ?? '') ?? true) &&
    hasAllTags(order.tags, tag);
}
