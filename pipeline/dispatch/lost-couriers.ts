import type { Order } from '../../schemas/order.ts';
import { awaitBarrier, BARRIERS } from '../stream/barriers.ts';
import type { Context } from '../stream/context.ts';
import type { OrderBook } from './order-book.ts';

const MAX_POSITIONS_WAIT_MS = 2000;

/** Finds the orders whose courier has been erased, or no longer belongs to the order's owner. */
export class LostCouriers {
  readonly #context: Context;
  /** The catalogue's version at the last look. Undefined until every held courier has been looked at. */
  #version: number | undefined;

  constructor(context: Context) {
    this.#context = context;
  }

  async findOrders(book: OrderBook): Promise<Order[]> {
    const { catalogue } = this.#context;
    const edits =
      this.#version === undefined ? undefined : catalogue.editsBetween(this.#version, catalogue.version);
    this.#version = catalogue.version;
    const vehicleIds = edits
      ? new Set(edits.flatMap(({ vehicleId }) => vehicleId ?? []))
      : book.heldCouriers();
    const lost: Order[] = [];
    const unregistered: Order[] = [];
    for (const vehicleId of vehicleIds) {
      const order = book.orderHolding(vehicleId);
      const registration = catalogue.registration(vehicleId);
      if (order?.owner !== undefined && order.owner !== registration?.owner) lost.push(order);
      else if (order && !registration) unregistered.push(order);
    }
    // Only an erasure edits a vehicle and leaves it unregistered. Without the edits, its last position has to tell.
    return [...lost, ...(edits ? unregistered : await this.#withErasedCourier(unregistered))];
  }

  async #withErasedCourier(orders: Order[]): Promise<Order[]> {
    const missing = await this.#withNoPosition(orders);
    if (missing.length === 0) return [];
    // After a crash, a position may be missing only because it has yet to be read from the log.
    if (await awaitBarrier(this.#context, BARRIERS.positionsJudged, MAX_POSITIONS_WAIT_MS)) {
      return this.#withNoPosition(missing);
    }
    this.#version = undefined;
    return [];
  }

  async #withNoPosition(orders: Order[]): Promise<Order[]> {
    if (orders.length === 0) return [];
    const positions = await this.#context.runtime.cells.lastPositions(
      orders.map(({ vehicleId }) => vehicleId as string),
    );
    return orders.filter((_, index) => !positions[index]);
  }
}
