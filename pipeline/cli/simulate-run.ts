import { setTimeout as sleep } from 'node:timers/promises';
import type { Order } from '../../schemas/order.ts';
import { FencelineError } from '../client/connection.ts';
import type { Fleet } from '../simulator/fleet.ts';
import { townFences } from '../simulator/town-fences.ts';
import type { ApiClient } from './api-client.ts';
import type { PositionSink } from './position-sink.ts';

const POSITIONS_PER_BATCH = 5000;
const VEHICLES_PER_REQUEST = 20_000;
const COMPLETIONS_AT_ONCE = 32;
const SEND_EVERY_MS = 250;
const DISPATCH_EVERY_MS = 1500;

/** Connects a fleet to a server. Without a client it sends positions and nothing else. */
export class Simulation {
  sentCount = 0;
  completedCount = 0;
  readonly #fleet: Fleet;
  readonly #sink: PositionSink;
  readonly #client: ApiClient | undefined;
  readonly #signal: AbortSignal;

  constructor(fleet: Fleet, sink: PositionSink, client: ApiClient | undefined, signal: AbortSignal) {
    this.#fleet = fleet;
    this.#sink = sink;
    this.#client = client;
    this.#signal = signal;
  }

  async setUp(): Promise<void> {
    const vehicles = this.#fleet.registrations();
    for (let from = 0; from < vehicles.length; from += VEHICLES_PER_REQUEST) {
      await this.#client?.request('POST', '/v1/vehicles', vehicles.slice(from, from + VEHICLES_PER_REQUEST));
    }
    await this.#client?.request('POST', '/v1/fences', townFences());
  }

  /** One batch at a time, since a position that overtook an earlier one would make it late. */
  async sendUntil(untilMs: number, intervalMs: number, onBatch: () => void = () => {}): Promise<void> {
    while (!this.#signal.aborted) {
      const batch = this.#fleet.report(untilMs, intervalMs, POSITIONS_PER_BATCH);
      if (batch.length === 0) return;
      const { accepted, rejected } = await this.#sink.send(batch);
      this.sentCount += accepted;
      if (rejected.length > 0) throw new Error(`The server refused a position: ${rejected[0].reason}`);
      onBatch();
    }
  }

  /** Drives in real time until the end or the signal. */
  async drive(endMs: number, intervalMs: number, onBatch?: () => void): Promise<void> {
    const client = this.#client;
    const send = (): Promise<void> => this.sendUntil(Math.min(Date.now(), endMs), intervalMs, onBatch);
    await Promise.all([
      this.#repeat(send, SEND_EVERY_MS, endMs).then(send),
      client && this.#repeat(() => this.#dispatch(client), DISPATCH_EVERY_MS, endMs),
    ]);
  }

  async #repeat(task: () => Promise<void>, pauseMs: number, endMs: number): Promise<void> {
    while (!this.#signal.aborted && Date.now() < endMs) {
      await task();
      await sleep(Math.max(0, Math.min(pauseMs, endMs - Date.now())));
    }
  }

  /** The server says who holds what, so orders that an earlier run left behind are finished too. */
  async #dispatch(client: ApiClient): Promise<void> {
    const orders = this.#fleet.newOrders(Date.now());
    if (orders.length > 0) await client.placeOrders(orders);
    const reached = this.#fleet.follow(await client.orders({ status: 'assigned', limit: 1000 }).all());
    while (reached.length > 0 && !this.#signal.aborted) {
      await Promise.all(reached.splice(0, COMPLETIONS_AT_ONCE).map((order) => this.#complete(client, order)));
    }
  }

  async #complete(client: ApiClient, { orderId, owner, vehicleId }: Order): Promise<void> {
    const query = owner ? `?${new URLSearchParams({ owner })}` : '';
    try {
      await client.request('POST', `/v1/orders/${encodeURIComponent(orderId)}/complete${query}`, {
        vehicleId,
      });
      this.completedCount++;
    } catch (error) {
      const wasCancelled = error instanceof FencelineError && error.status === 409;
      if (!wasCancelled) throw error;
    }
  }
}
