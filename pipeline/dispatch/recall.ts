import { type Order, OrderChange } from '../../schemas/order.ts';
import type { Batch, Following } from '../ports/log.ts';
import type { Context } from '../stream/context.ts';
import { fitsSchema } from '../text/check-schema.ts';
import { parseJson } from '../text/json-text.ts';
import type { OrderBook } from './order-book.ts';
import { afterChange, orderKey } from './order-life.ts';
import { readOrders } from './order-rows.ts';

/** Bounds how much of the topic a restart reads. */
const MARK_INTERVAL_MS = 10_000;

/**
 * Matching depends on where the couriers were at the time, so deciding a command twice can give two answers. If Redis
 * loses its last commits, their commands are read again. Dispatch then looks up the changes that it has already
 * published for those orders, and adopts them instead of deciding anew.
 */
export class OrderRecall {
  /** Offsets in the assignments topic, saved with the orders. Every change before them is in the saved orders. */
  mark: readonly number[] | undefined;
  readonly #context: Context;
  /** The published changes of orders whose commands have yet to be read again. */
  readonly #awaited = new Map<string, OrderChange[]>();
  #loadedAtMs: number | undefined;
  #markedAtMs = 0;

  constructor(context: Context) {
    this.#context = context;
  }

  /** True while some published changes have yet to be adopted. Until then, a courier who seems free may be held. */
  get isIncomplete(): boolean {
    return this.#awaited.size > 0;
  }

  /** Call it before each batch. It tells whether `mark` has moved. */
  async prepare(book: OrderBook, batchStartMs: number): Promise<boolean> {
    // In one process, the state and the topic are written in one transaction.
    if (!this.#context.settings.cluster) return false;
    if (this.#loadedAtMs === undefined) {
      this.#loadedAtMs = Date.now();
      if (this.mark) await this.#load(book, this.mark);
      if (this.mark) return false;
    }
    // The commands that were lost have all been read again, so no command will come for what is still awaited.
    if (batchStartMs > this.#loadedAtMs + MARK_INTERVAL_MS) this.#awaited.clear();
    if (this.isIncomplete || Date.now() < this.#markedAtMs + MARK_INTERVAL_MS) return false;
    this.mark = await this.#read('end', () => {});
    this.#markedAtMs = Date.now();
    return true;
  }

  /** Brings an order that is in the book up to what was published of it. */
  apply(book: OrderBook, key: string): void {
    const known = book.get(key) as Order;
    const order = (this.#awaited.get(key) ?? []).reduce(afterChange, known);
    this.#awaited.delete(key);
    if (order !== known) book.adopt(order);
  }

  async #load(book: OrderBook, from: readonly number[]): Promise<void> {
    await this.#read(from, ({ records }) => {
      for (const { value } of records) {
        const change = value && (parseJson(new TextDecoder().decode(value)) as OrderChange);
        // The topic is public, so anything can be in it.
        if (!change || !fitsSchema(OrderChange, change)) continue;
        this.#awaited.set(orderKey(change), [...(this.#awaited.get(orderKey(change)) ?? []), change]);
      }
    });
    for (const key of this.#awaited.keys()) if (book.get(key)) this.apply(book, key);
    for (const finished of await readOrders(this.#context.runtime.store, [...this.#awaited.keys()])) {
      if (finished) this.#awaited.delete(orderKey(finished));
    }
  }

  /** Reads to the topic's end, and gives the offsets at which it began. */
  async #read(from: Following['from'], handle: (batch: Batch) => void): Promise<readonly number[]> {
    const follower = await this.#context.runtime.log.follow({ topic: 'assignments', from, handle });
    await follower.catchUp().finally(follower.stop);
    return follower.startOffsets;
  }
}
