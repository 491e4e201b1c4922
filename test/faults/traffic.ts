import { setTimeout as sleep } from 'node:timers/promises';
import { ADMIN_KEY, eventually } from '../harness.ts';
import { CENTER, circle, place } from '../scenario.ts';
import { seeded } from './seed.ts';
import { driveTrucks, TRUCK_COUNT } from './trucks.ts';

export const SILENT_SECONDS = 6;
export const COURIERS = ['courier-0', 'courier-1', 'courier-2', 'courier-3'];
export const COURIER_FENCE = circle({
  id: 'beat',
  rule: 'keep-in',
  vehicles: COURIERS,
  silentSeconds: SILENT_SECONDS,
});

const STEP_MS = 100;
const COURIER_STEP_MS = 400;
const REQUEST_LIMIT_MS = 4000;
/** No loop here outlives a test that hangs by more than this. */
const RUN_LIMIT_MS = 3_600_000;
const RETRY_LIMIT_MS = 300_000;

/**
 * Users who go on through every fault. Trucks send each batch until it is acknowledged, half of them through
 * Kafka if there is one. Couriers report by the real clock and never send again. A shop keeps them all busy.
 */
export class Traffic {
  /** The trucks' acknowledged batches, in order. */
  readonly batches = [];
  readonly orderIds = [];
  longestCourierPauseMs = 0;
  #couriersSentAtMs = Date.now();
  readonly #apis;
  readonly #random = seeded('traffic');
  readonly #deadlineMs = Date.now() + RUN_LIMIT_MS;
  readonly #loops = new Map();
  #isAbandoned = false;

  constructor(apis, kafkaUser?) {
    this.#apis = apis;
    // Dated after the fences were drawn, or their alerts would not be sent.
    const nextPositions = driveTrucks(Date.now(), STEP_MS);
    this.#repeat('trucks', STEP_MS, () => this.#sendTrucks(nextPositions(), kafkaUser));
    this.#repeat('couriers', COURIER_STEP_MS, () => this.#sendCouriers());
    this.#repeat('orders', STEP_MS, () => this.#tendOrders());
  }

  /** Resolves once what each of these was sending has been acknowledged. */
  async stop(...names: ('trucks' | 'couriers' | 'orders')[]) {
    const loops = names.map((name) => this.#loops.get(name));
    for (const loop of loops) loop.isStopped = true;
    await Promise.all(loops.map(({ ended }) => ended));
  }

  /** The trucks and the shop rest for as long as `meanwhile` takes. */
  async whilePaused(meanwhile: () => Promise<unknown>) {
    await this.stop('trucks', 'orders');
    await meanwhile();
    for (const name of ['trucks', 'orders']) this.#loops.get(name).restart();
  }

  async abandon() {
    this.#isAbandoned = true;
    await this.stop(...this.#loops.keys()).catch(() => {});
  }

  #repeat(name, pauseMs, turn) {
    const loop = { isStopped: false, restart: () => this.#repeat(name, pauseMs, turn) };
    loop.ended = (async () => {
      for (; !loop.isStopped && Date.now() < this.#deadlineMs; await sleep(pauseMs)) await turn();
    })();
    // `stop` reports it.
    loop.ended.catch(() => {});
    this.#loops.set(name, loop);
  }

  async #sendTrucks(positions, kafkaUser) {
    const records = positions.slice(TRUCK_COUNT / 2).map((position) => [position.vehicleId, position]);
    await Promise.all([
      this.#insist(() =>
        this.#call('POST', '/v1/positions', positions.slice(0, kafkaUser && TRUCK_COUNT / 2)),
      ),
      kafkaUser && this.#insist(() => kafkaUser.produce('telemetry', records)),
    ]);
    this.batches.push(positions);
  }

  #sendCouriers() {
    this.longestCourierPauseMs = Math.max(this.longestCourierPauseMs, Date.now() - this.#couriersSentAtMs);
    this.#couriersSentAtMs = Date.now();
    const timestamp = new Date().toISOString();
    const positions = COURIERS.map((vehicleId) => {
      return {
        vehicleId,
        ...place(this.#random.between(0, 500)),
        timestamp,
        attributes: { available: true },
      };
    });
    for (const api of this.#apis) this.#call('POST', '/v1/positions', positions, api).catch(() => {});
  }

  /** There are more open orders than couriers, so that one who is wrongly thought free is taken at once. */
  async #tendOrders() {
    const { items } = await this.#insist(() => this.#call('GET', '/v1/orders?status=searching,assigned'));
    const assigned = items.filter(({ status }) => status === 'assigned');
    if (assigned.length > 0) {
      const { orderId, vehicleId } = this.#random.pick(assigned);
      await this.#call('POST', `/v1/orders/${orderId}/complete`, { vehicleId }).catch(() => {});
    }
    if (items.length >= 2 * COURIERS.length) return;
    const orderId = `order-${this.orderIds.length}`;
    await this.#insist(() => this.#call('POST', '/v1/orders', { orderId, ...CENTER }));
    this.orderIds.push(orderId);
  }

  async #insist(attempt) {
    const { answer } = await eventually(
      async () => ({ answer: this.#isAbandoned ? { items: [] } : await attempt() }),
      RETRY_LIMIT_MS,
    );
    return answer;
  }

  async #call(method, path, body?, api = this.#random.pick(this.#apis)) {
    const response = await fetch(api.url + path, {
      method,
      body: JSON.stringify(body),
      headers: { authorization: `Bearer ${ADMIN_KEY}` },
      signal: AbortSignal.timeout(REQUEST_LIMIT_MS),
    });
    const answer = await response.json();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${answer.detail}`);
    return answer;
  }
}
