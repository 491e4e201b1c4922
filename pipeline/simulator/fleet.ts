import type { OrderRequest } from '../../schemas/order.ts';
import type { Position } from '../../schemas/position.ts';
import type { Registration } from '../../schemas/vehicle.ts';
import { Driver, type Itinerary } from './driver.ts';
import { coordinatesOf, spotOf } from './ground.ts';
import { busItinerary, errandItinerary, strayItinerary, vanItinerary } from './itineraries.ts';
import { Random } from './random.ts';
import { Receiver } from './receiver.ts';
import { townStreets } from './streets.ts';
import { BUS_LINES, busRoute, SIM_PREFIX, tagOf, type VehicleKind } from './town-fences.ts';

interface FleetOptions {
  vehicles: number;
  seed: number;
  startMs: number;
  /** When the tethered car first leaves its tether. The default is `startMs`. */
  firstBreachMs?: number;
}

interface Member extends Registration {
  kind: VehicleKind;
  /** Among those of its kind, from 1. */
  number: number;
  driver: Driver;
  receiver: Receiver;
  job?: { orderId: string; junction: number };
}

/** The kinds of the first ten vehicles. A larger fleet repeats the pattern. */
const MIX = 'car bus van courier van bus courier van car courier'.split(' ') as VehicleKind[];
const KIND_NAMES = { car: 'Car', bus: 'Bus', van: 'Van', courier: 'Courier' };
/** Vehicles set off this long before `startMs`, so that they are already moving at the start. */
const WARM_UP_MS = 200_000;
const COURIER_PACE = 0.8;
/** This keeps the couriers busy for about half of the time. */
const MS_BETWEEN_ORDERS_PER_COURIER = 240_000;
const HANDOVER_SECONDS = 30;
const MAX_ORDERS_AT_ONCE = 200;
/** The first van's driver presses SOS soon after the first breach, and its battery runs low a little later. */
const SOS = { firstAfterMs: 10_000, everyMs: 15 * 60_000 };
const BATTERY = { msPerPercent: 20_000, lowest: 15, firstVan: 21, apart: 37 };

/** The town's vehicles, on a clock that the caller moves. The same options and calls give the same positions. */
export class Fleet {
  readonly #members: Member[] = [];
  readonly #couriers = new Map<string, Member>();
  readonly #random: Random;
  #clockMs: number;
  readonly #firstBreachMs: number;
  #nextSosMs: number;
  #turn = 0;
  #nextOrderMs: number | undefined;
  #orderCount = 0;

  constructor({ vehicles, seed, startMs, firstBreachMs = startMs }: FleetOptions) {
    this.#random = new Random(seed);
    this.#clockMs = startMs;
    this.#firstBreachMs = firstBreachMs;
    this.#nextSosMs = firstBreachMs + SOS.firstAfterMs;
    const setOffMs = startMs - WARM_UP_MS;
    const routes = BUS_LINES.map((_, line) => busRoute(line));
    const counts = { car: 0, bus: 0, van: 0, courier: 0 };
    for (let index = 0; index < vehicles; index++) {
      const kind = MIX[index % MIX.length];
      const number = ++counts[kind];
      const line = (number - 1) % routes.length;
      const random = new Random(seed, index, 0);
      const itineraries: Record<VehicleKind, () => Itinerary> = {
        car: () =>
          index === 0
            ? strayItinerary((firstBreachMs - setOffMs) / 1000, random)
            : errandItinerary(1.05, random),
        bus: () => busItinerary(routes[line], random),
        van: () => vanItinerary(random),
        courier: () => errandItinerary(COURIER_PACE, random),
      };
      const vehicleId = `${SIM_PREFIX}${kind}-${number}`;
      const model = { errorMeters: random.between(2, 5), statesAccuracy: kind !== 'bus' };
      const member: Member = {
        vehicleId,
        kind,
        number,
        name: `${KIND_NAMES[kind]} ${number}`,
        tags: kind === 'bus' ? [tagOf(kind), tagOf(`line-${line + 1}`)] : [tagOf(kind)],
        driver: new Driver(itineraries[kind](), setOffMs),
        receiver: new Receiver(vehicleId, model, new Random(seed, index, 1)),
      };
      this.#members.push(member);
      if (kind === 'courier') this.#couriers.set(vehicleId, member);
    }
  }

  registrations(): Registration[] {
    return this.#members.map(({ vehicleId, name, tags }) => ({ vehicleId, name, tags }));
  }

  /** The next positions before a time, oldest first. Vehicles take turns, so each reports once an interval. */
  report(untilMs: number, intervalMs: number, limit: number): Position[] {
    const positions: Position[] = [];
    while (Math.round(this.#clockMs) < untilMs && positions.length < limit) {
      const timeMs = Math.round(this.#clockMs);
      const { kind, number, driver, receiver, job } = this.#members[this.#turn++ % this.#members.length];
      driver.advanceTo(timeMs);
      const position = receiver.fix(driver, timeMs);
      if (kind === 'courier') position.attributes = { available: !job };
      else if (kind === 'van') position.attributes = this.#vanAttributes(number, timeMs);
      positions.push(position);
      this.#clockMs += intervalMs / this.#members.length;
    }
    return positions;
  }

  /** Vans leave their engines on, and swap their batteries when those are nearly flat. */
  #vanAttributes(number: number, timeMs: number): Position['attributes'] {
    const { msPerPercent, lowest, firstVan, apart } = BATTERY;
    const level = firstVan + apart * (number - 1) - Math.ceil((timeMs - this.#firstBreachMs) / msPerPercent);
    const range = 101 - lowest;
    const attributes = { ignition: true, battery: lowest + ((((level - lowest) % range) + range) % range) };
    if (number > 1 || timeMs < this.#nextSosMs) return attributes;
    this.#nextSosMs = timeMs + SOS.everyMs;
    return { ...attributes, alarm: 'sos' };
  }

  /** The orders placed since the last call. They ask for a tag that only simulated couriers have. */
  newOrders(nowMs: number): OrderRequest[] {
    const orders: OrderRequest[] = [];
    this.#nextOrderMs ??= nowMs;
    while (this.#couriers.size > 0 && this.#nextOrderMs <= nowMs && orders.length < MAX_ORDERS_AT_ONCE) {
      const [longitude, latitude] = coordinatesOf(this.#random.pick(townStreets().spots));
      // The id includes the time. Otherwise a second run would repeat the first run's ids, and place no new orders.
      const orderId = `${SIM_PREFIX}order-${Math.floor(nowMs / 1000).toString(36)}-${++this.#orderCount}`;
      orders.push({ orderId, latitude, longitude, tags: [tagOf('courier')] });
      this.#nextOrderMs +=
        (this.#random.between(0.2, 1.8) * MS_BETWEEN_ORDERS_PER_COURIER) / this.#couriers.size;
    }
    return orders;
  }

  /** Sends each courier towards its assigned order. Returns the orders whose courier has arrived. */
  follow<Held extends OrderRequest & { vehicleId?: string }>(assigned: readonly Held[]): Held[] {
    const byCourier = new Map(assigned.map((order) => [order.vehicleId, order]));
    const reached: Held[] = [];
    for (const courier of this.#couriers.values()) {
      const order = byCourier.get(courier.vehicleId);
      if (!order) {
        if (courier.job)
          courier.driver.divert({ to: courier.job.junction, waitSeconds: HANDOVER_SECONDS, pace: 1 });
        courier.job = undefined;
      } else if (courier.job?.orderId !== order.orderId) {
        courier.job = { orderId: order.orderId, junction: townStreets().nearest(spotOf(order)) };
        courier.driver.divert({ to: courier.job.junction, waitSeconds: Number.POSITIVE_INFINITY, pace: 1 });
      } else if (courier.driver.standsAt(courier.job.junction)) reached.push(order);
    }
    return reached;
  }
}
