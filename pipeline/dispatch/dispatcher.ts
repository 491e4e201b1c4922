import type { Order, OrderAnswer, OrderCommand } from '../../schemas/order.ts';
import type { LogRecord, OutgoingRecord } from '../ports/log.ts';
import type { Step } from '../ports/store.ts';
import { awaitBarrier, BARRIERS } from '../stream/barriers.ts';
import type { Context } from '../stream/context.ts';
import { type Entries, EntriesWriter, valueAt } from '../stream/entries.ts';
import type { Decoded } from '../stream/messages.ts';
import { rejectionRecord } from '../stream/rejections.ts';
import type { Machine } from '../stream/topology.ts';
import { type Courier, couriersFor, withAChance } from './couriers.ts';
import { LostCouriers } from './lost-couriers.ts';
import { type Match, matchOrders } from './matching.ts';
import { OrderBook } from './order-book.ts';
import {
  afterRelease,
  changeOf,
  isFinished,
  isOnDuty,
  mayCarry,
  orderKey,
  reflects,
  whyStale,
  withCourier,
} from './order-life.ts';
import { readOrders, rowsOf } from './order-rows.ts';

/** Past this, an order is better matched on positions that are a little old than not at all. */
const MAX_POSITIONS_WAIT_MS = 2000;
/** A large request takes several records. The wait for its last is bounded, since its sender may have died. */
const MAX_PARTS_WAIT_MS = 2000;
/** After a round that matched nobody, dispatch rests this many times as long, unless a new command arrives. */
const REST_PER_RETRY = 4;
/** Storage format 1 saved this beside the orders. */
const MARK_KEY = 'mark';

/**
 * Decides all the commands, which share one partition. Which couriers to look for depends on what the batch's commands did, so `prefetch`
 * applies them. That is safe because the runner drops a machine whose batch did not commit.
 */
export class Dispatcher implements Machine<Decoded<OrderCommand>> {
  readonly #context: Context;
  readonly #book = new OrderBook();
  readonly #lostCouriers: LostCouriers;
  /** Until when to wait for the rest of each request that has come in part. */
  readonly #partialRequests = new Map<string, number>();
  #nextRetryMs = 0;
  /**
   * Whether something has happened that calls for a round at once, on fresh positions. It starts true because,
   * after a crash, the last positions may still be being read from the log.
   */
  #isPrompted = true;
  #matches: Match<Order, Courier>[] = [];
  #rejections: OutgoingRecord[] = [];

  constructor(context: Context) {
    this.#context = context;
    this.#lostCouriers = new LostCouriers(context);
  }

  restore(entries: Entries): void {
    for (const [index, key] of entries.keys.entries()) {
      const value = valueAt(entries, index);
      const saved = value.length > 0 ? JSON.parse(value.toString()) : undefined;
      if (key !== MARK_KEY) this.#book.restore(key, saved);
    }
  }

  async prefetch(records: readonly Decoded<OrderCommand>[], nowMs: number): Promise<void> {
    const commands = records.map(({ content }) => content);
    const finished = await this.#readFinished(commands);
    const now = new Date(nowMs).toISOString();
    for (const [index, command] of commands.entries()) {
      if (command.type === 'orders') this.#takeOrders(command, finished, now);
      if (command.type === 'answer') this.#takeAnswer(command, finished, records[index], now);
      this.#isPrompted ||= command.type !== 'tick';
    }
    this.#book.applyDeadlines(new Date(records[records.length - 1].timeMs).toISOString(), now);
    await this.#releaseLostCouriers(now);
    const isDue = (this.#isPrompted || nowMs >= this.#nextRetryMs) && !this.#awaitsParts(nowMs);
    if (isDue) this.#matches = await this.#match(this.#book.searching(now));
  }

  decide(_records: readonly Decoded<OrderCommand>[], nowMs: number): Step {
    const now = new Date(nowMs).toISOString();
    for (const { order, courier, distanceMeters } of this.#matches.splice(0)) {
      // The courier may have changed hands while the round was being matched.
      if (!mayCarry(order, courier.vehicleId, this.#context.catalogue.profileOf(courier.vehicleId))) continue;
      this.#book.put(withCourier(order, courier.vehicleId, distanceMeters, now));
    }
    const revisions = this.#book.takeRevisions();
    const outputs = this.#rejections.splice(0);
    const latest = new Map<string, Order>();
    for (const { after } of revisions) {
      latest.set(orderKey(after), after);
      outputs.push({ topic: 'assignments', key: after.orderId, value: JSON.stringify(changeOf(after)) });
    }
    const entries = new EntriesWriter();
    for (const [key, order] of latest) {
      if (!isFinished(order)) entries.text(JSON.stringify(order));
      entries.end(key);
    }
    // Matching depends on where the couriers are at this moment.
    return { entries: entries.finish(), rows: rowsOf(revisions, this.#book), outputs, isUnrepeatable: true };
  }

  /** The finished orders that the commands name. Only the store remembers those. */
  async #readFinished(commands: readonly OrderCommand[]): Promise<Map<string, Order>> {
    const keys = commands
      .flatMap((command) =>
        command.type === 'tick'
          ? []
          : command.type === 'orders'
            ? command.orders.map(orderKey)
            : orderKey(command.answer),
      )
      .filter((key) => !this.#book.get(key));
    const orders = await readOrders(this.#context.runtime.store, keys);
    return new Map(orders.filter((order) => order !== undefined).map((order) => [orderKey(order), order]));
  }

  #takeOrders(
    { orders, part }: OrderCommand & { type: 'orders' },
    finished: Map<string, Order>,
    now: string,
  ): void {
    for (const order of orders) {
      const key = orderKey(order);
      if (this.#book.get(key) || finished.has(key)) continue;
      this.#book.put(order);
    }
    if (part?.isLast) this.#partialRequests.delete(part.requestId);
    else if (part) this.#partialRequests.set(part.requestId, Date.parse(now) + MAX_PARTS_WAIT_MS);
  }

  #takeAnswer(
    { answer, origin }: OrderCommand & { type: 'answer' },
    finished: Map<string, Order>,
    record: LogRecord,
    now: string,
  ): void {
    const key = orderKey(answer);
    if (this.#book.answer(answer, new Date(record.timeMs).toISOString(), now) || origin === undefined) return;
    const order = this.#book.get(key) ?? finished.get(key);
    if (!order || !reflects(order, answer)) this.#reject(answer, order, origin, record.timeMs);
  }

  #reject(answer: OrderAnswer, order: Order | undefined, origin: string, receivedAtMs: number): void {
    const reason = order ? whyStale(order, answer) : `there is no order ${JSON.stringify(answer.orderId)}`;
    const { owner, vehicleId } = answer;
    const refused = {
      reason,
      origin,
      input: JSON.stringify(answer),
      owner,
      vehicleId,
      receivedAtMs,
      serial: orderKey(answer),
    };
    this.#rejections.push(rejectionRecord(this.#context, refused));
  }

  async #releaseLostCouriers(now: string): Promise<void> {
    for (const order of await this.#lostCouriers.findOrders(this.#book)) {
      this.#book.put(afterRelease(order, now));
      this.#isPrompted = true;
    }
  }

  #awaitsParts(nowMs: number): boolean {
    for (const [requestId, untilMs] of this.#partialRequests) {
      if (untilMs <= nowMs) this.#partialRequests.delete(requestId);
    }
    return this.#partialRequests.size > 0;
  }

  async #match(orders: readonly Order[]): Promise<Match<Order, Courier>[]> {
    const context = this.#context;
    const wasPrompted = this.#isPrompted;
    this.#isPrompted = false;
    if (orders.length === 0) return [];
    if (wasPrompted) await awaitBarrier(context, BARRIERS.positionsJudged, MAX_POSITIONS_WAIT_MS);

    const startMs = Date.now();
    const maxAgeMs = context.settings.courierMaxAgeSeconds * 1000;
    const couriers = await couriersFor(
      context,
      orders,
      (vehicle) => isOnDuty(vehicle, startMs, maxAgeMs) && !this.#book.isHeld(vehicle.vehicleId),
    );
    const matches = await matchOrders(
      withAChance(orders, couriers),
      couriers,
      (order, { vehicleId, profile }) => mayCarry(order, vehicleId, profile),
    );
    this.#nextRetryMs = matches.length > 0 ? 0 : Date.now() + REST_PER_RETRY * (Date.now() - startMs);
    return matches;
  }
}
