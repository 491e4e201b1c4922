import { NO_OWNER } from '../../schemas/keys.ts';
import type { Order, OrderAnswer } from '../../schemas/order.ts';
import { afterAnswer, afterDeadline, holdsCourier, isFinished, isOpenTo, orderKey } from './order-life.ts';

/** Keeps one step's commit small when many orders run out together. The rest follow at the next tick. */
const MAX_DEADLINES_PER_STEP = 10_000;

export interface Revision {
  before: Order | undefined;
  after: Order;
}

/** The unfinished orders, and the couriers that they hold. Every change goes through `put`. */
export class OrderBook {
  readonly #orders = new Map<string, Order>();
  /** Those that are searching or offered, which time alone can change. */
  readonly #waiting = new Map<string, Order>();
  readonly #waitingByOwner = new Map<string, number>();
  /** From a courier to its order's key. */
  readonly #holds = new Map<string, string>();
  #revisions: Revision[] = [];
  /** The store does not know of these until their revisions are committed. */
  readonly #justFinished = new Map<string, Order>();

  get(key: string): Order | undefined {
    return this.#orders.get(key) ?? this.#justFinished.get(key);
  }

  isHeld(vehicleId: string): boolean {
    return this.#holds.has(vehicleId);
  }

  heldCouriers(): string[] {
    return [...this.#holds.keys()];
  }

  orderHolding(vehicleId: string): Order | undefined {
    return this.#orders.get(this.#holds.get(vehicleId) ?? '');
  }

  waitingCount(owner: string): number {
    return this.#waitingByOwner.get(owner) ?? 0;
  }

  searching(now: string): Order[] {
    return [...this.#waiting.values()].filter(
      (order) => order.status === 'searching' && order.expiresAt > now,
    );
  }

  put(order: Order): void {
    const key = orderKey(order);
    const holder = holdsCourier(order) ? this.#holds.get(order.vehicleId as string) : undefined;
    if (holder !== undefined && holder !== key) throw new Error('A courier would hold two orders');
    this.#revisions.push({ before: this.#orders.get(key), after: order });
    if (isFinished(order)) this.#justFinished.set(key, order);
    this.restore(key, isFinished(order) ? undefined : order);
  }

  /** Sets an order without recording a change. One order's versions come oldest first, but orders may be mixed. */
  restore(key: string, order: Order | undefined): void {
    const before = this.#orders.get(key);
    if (before?.vehicleId !== undefined && this.#holds.get(before.vehicleId) === key) {
      this.#holds.delete(before.vehicleId);
    }
    if (order) this.#orders.set(key, order);
    else this.#orders.delete(key);
    if (order && holdsCourier(order)) this.#holds.set(order.vehicleId as string, key);

    const wasWaiting = this.#waiting.has(key);
    const isWaiting = order !== undefined && order.status !== 'assigned';
    if (isWaiting) this.#waiting.set(key, order);
    else this.#waiting.delete(key);
    if (isWaiting !== wasWaiting)
      this.#countWaiting((order ?? before)?.owner ?? NO_OWNER, isWaiting ? 1 : -1);
  }

  /** False if the order is unknown, finished, or not open to the answer. */
  answer(answer: OrderAnswer, logTime: string, now: string): boolean {
    const key = orderKey(answer);
    const found = this.#orders.get(key);
    const lapsed = found && afterDeadline(found, logTime, now);
    if (lapsed) this.put(lapsed);
    const order = lapsed ?? found;
    if (!order || !isOpenTo(order, answer)) return false;
    this.put(afterAnswer(order, answer, now));
    return true;
  }

  applyDeadlines(logTime: string, now: string): void {
    let applied = 0;
    for (const order of this.#waiting.values()) {
      const lapsed = afterDeadline(order, logTime, now);
      if (lapsed) this.put(lapsed);
      if (lapsed && ++applied === MAX_DEADLINES_PER_STEP) return;
    }
  }

  /** The changes since the last call, in order. */
  takeRevisions(): Revision[] {
    const revisions = this.#revisions;
    this.#revisions = [];
    this.#justFinished.clear();
    return revisions;
  }

  #countWaiting(owner: string, step: 1 | -1): void {
    const count = this.waitingCount(owner) + step;
    if (count === 0) this.#waitingByOwner.delete(owner);
    else this.#waitingByOwner.set(owner, count);
  }
}
