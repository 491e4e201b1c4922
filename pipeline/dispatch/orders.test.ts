import { expect, it, onTestFinished } from 'vitest';
import { ORDER_LIMITS } from '../../schemas/order.ts';
import { embeddedFixture } from '../../test/contract/log-fixture.ts';
import { ADMIN } from '../access/access.ts';
import { OrderBook } from './order-book.ts';
import { dropFinishedOrders, isAnyWaiting, rowsOf } from './order-rows.ts';
import { listOrders } from './order-search.ts';
import { getOrder, placeOrders } from './orders.ts';
import { readOrder } from './read-order.ts';

const place = { latitude: 1, longitude: 1 };
const newOrder = (orderId, owner) => readOrder({ orderId, owner, ...place }, 0, 'UTC');

async function open() {
  const fixture = await embeddedFixture();
  const runtime = await fixture.open();
  onTestFinished(() => fixture.close(runtime).then(fixture.remove));
  const book = new OrderBook();
  const commit = () => runtime.store.write(rowsOf(book.takeRevisions(), book));
  return { context: { runtime, settings: { timeZone: 'UTC' } }, book, commit };
}

it('drops only the orders that finished before the time of retention', async () => {
  const { context, book, commit } = await open();
  const cancel = (orderId, owner, timeMs) => {
    const time = new Date(timeMs).toISOString();
    book.answer({ orderId, owner, action: 'cancel' }, time, time);
  };
  for (let index = 0; index < 2100; index++) book.put(newOrder(`old${index}`, 'acme'));
  for (const orderId of ['old1', 'live']) book.put(newOrder(orderId, 'bolt'));
  await commit();
  for (let index = 0; index < 2100; index++) cancel(`old${index}`, 'acme', 1000);
  cancel('old1', 'bolt', 3000);
  await commit();

  await dropFinishedOrders(context.runtime.store, 2000);
  for (const status of [undefined, ['searching', 'cancelled']]) {
    const { items } = await listOrders(context, ADMIN, { status });
    expect(items.map(({ orderId }) => orderId)).toEqual(['live', 'old1']);
  }
  expect(await getOrder(context, ADMIN, 'old1')).toMatchObject({ owner: 'bolt' });

  expect(await isAnyWaiting(context.runtime.store)).toBe(true);
  cancel('live', 'bolt', 4000);
  await commit();
  expect(await isAnyWaiting(context.runtime.store)).toBe(false);
});

it('refuses orders past what an owner may have waiting, but answers a repeat', async () => {
  const { context, book, commit } = await open();
  book.put(newOrder('waiting', 'acme'));
  await commit();
  const access = { role: 'owner', owner: 'acme' };
  const many = Array.from({ length: ORDER_LIMITS.waitingPerOwner }, (_, orderId) => ({ orderId, ...place }));
  await expect(placeOrders(context, access, many)).rejects.toMatchObject({ kind: 'busy' });
  expect(await placeOrders(context, access, [{ orderId: 'waiting', ...place }])).toEqual([
    newOrder('waiting', 'acme'),
  ]);
});
