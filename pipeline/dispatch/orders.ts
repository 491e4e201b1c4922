import { setTimeout as sleep } from 'node:timers/promises';
import { NO_OWNER } from '../../schemas/keys.ts';
import { ORDER_LIMITS, type Order } from '../../schemas/order.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { type Access, actingAs } from '../access/access.ts';
import type { Store } from '../ports/store.ts';
import type { Context } from '../stream/context.ts';
import { readItems } from '../text/items.ts';
import { show } from '../text/values.ts';
import { commandRecord, orderRecords } from './commands.ts';
import { isOpenTo, orderKey, reflects, whyStale } from './order-life.ts';
import { ownersWithOrder, readOrders, waitingCount } from './order-rows.ts';
import { readAnswer, readOrder } from './read-order.ts';

const MAX_OUTCOME_WAIT_MS = 10_000;
const MAX_POLL_INTERVAL_MS = 25;

/** Takes all the orders or none, and gives each as it stands once dispatch has seen it. */
export async function placeOrders(
  context: Context,
  access: Access,
  values: readonly unknown[],
): Promise<Order[]> {
  const { log, store } = context.runtime;
  const nowMs = Date.now();
  const orders = await readItems(values, 'order', (value) => {
    const order = readOrder(value, nowMs, context.settings.timeZone);
    const { owner } = actingAs(access, order.owner);
    return owner === undefined ? order : { ...order, owner };
  });
  const keys = orders.map(orderKey);
  const known = await readOrders(store, keys);
  const fresh = orders.filter((_, index) => !known[index]);
  if (fresh.length === 0) return known as Order[];

  await checkRoom(store, fresh);
  await log.append(orderRecords(fresh));
  await awaitOrder(store, orderKey(fresh[fresh.length - 1]), (order) => order !== undefined);
  return (await readOrders(store, keys)).map((order, index) => order ?? orders[index]);
}

/**
 * Dispatch sends no reply, so the outcome is read from the order. The answer has been decided once the order is no
 * longer open to it: a courier who has answered is not offered that order again.
 */
export async function answerOrder(context: Context, access: Access, value: unknown): Promise<Order> {
  const { log, store } = context.runtime;
  const given = readAnswer(value);
  const before = await getOrder(context, actingAs(access, given.owner), given.orderId);
  const answer = { ...given, owner: before.owner };
  if (!isOpenTo(before, answer)) {
    if (answer.action !== 'decline' && reflects(before, answer)) return before;
    throw new Refusal('conflict', whyStale(before, answer));
  }
  await log.append([commandRecord({ type: 'answer', answer })]);
  const after = await awaitOrder(store, orderKey(before), (order) => !!order && !isOpenTo(order, answer));
  if (!after) {
    throw new Refusal(
      'unavailable',
      'The answer is recorded, but no dispatch worker has decided it yet. Send it again shortly.',
    );
  }
  if (reflects(after, answer)) return after;
  throw new Refusal('conflict', whyStale(after, answer));
}

/** An owner finds their own order. An admin finds their own or, failing that, an owner's, if only one has that id. */
export async function getOrder(
  { runtime: { store } }: Context,
  { owner }: Access,
  orderId: string,
): Promise<Order> {
  const [own] = await readOrders(store, [orderKey({ owner, orderId })]);
  if (own) return own;
  const owners = owner === undefined ? await ownersWithOrder(store, orderId, 2) : [];
  if (owners.length > 1) {
    throw new Refusal(
      'conflict',
      `Several owners have an order ${show(orderId)}. Say whose with ?owner=.`,
      'owner',
    );
  }
  const [other] = await readOrders(
    store,
    owners.map((its) => orderKey({ owner: its, orderId })),
  );
  if (other) return other;
  throw new Refusal('not-found', `There is no order ${show(orderId)}.`, 'orderId');
}

async function checkRoom(store: Store, orders: readonly Order[]): Promise<void> {
  const counts = new Map<string, number>();
  for (const { owner = NO_OWNER } of orders) counts.set(owner, (counts.get(owner) ?? 0) + 1);
  for (const [owner, count] of counts) {
    if ((await waitingCount(store, owner)) + count <= ORDER_LIMITS.waitingPerOwner) continue;
    const limit = `An owner may have ${ORDER_LIMITS.waitingPerOwner} orders waiting for a courier.`;
    throw new Refusal('busy', `${limit} Cancel some, or send these when others have expired.`);
  }
}

/** Dispatch may run in another process, so this polls. Undefined if the wait ran out. */
async function awaitOrder(
  store: Store,
  key: string,
  isDecided: (order: Order | undefined) => boolean,
): Promise<Order | undefined> {
  const deadlineMs = Date.now() + MAX_OUTCOME_WAIT_MS;
  for (let pauseMs = 1; Date.now() < deadlineMs; pauseMs = Math.min(2 * pauseMs, MAX_POLL_INTERVAL_MS)) {
    await sleep(pauseMs);
    const [order] = await readOrders(store, [key]);
    if (isDecided(order)) return order;
  }
  return undefined;
}
