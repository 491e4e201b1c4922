import geodesic from 'geographiclib-geodesic';
import { pino } from 'pino';
import { Registry } from 'prom-client';
import { AroundMachine } from '../pipeline/around/around-machine.ts';
import { readSender } from '../pipeline/around/feed/around-feed.ts';
import { Catalogue } from '../pipeline/fences/catalogue.ts';
import { fenceEntry } from '../pipeline/fences/catalogue-records.ts';
import { readFence } from '../pipeline/fences/read-fence.ts';
import { GeofenceMachine } from '../pipeline/geofence/geofence-machine.ts';
import { AlertRow } from '../pipeline/stream/blocks/alert-block.ts';
import { showAlert } from '../pipeline/stream/blocks/alert-view.ts';
import { partitionOf, partitionPositions } from '../pipeline/stream/blocks/partitioning.ts';
import { PositionBlockWriter, PositionRow } from '../pipeline/stream/blocks/position-block.ts';
import { decodePacked } from '../pipeline/stream/messages.ts';
import { packEdits, packErasure, packTick } from '../pipeline/stream/signals.ts';
import { place, START_MS } from './scenario.ts';

const { WGS84 } = geodesic.Geodesic;

/** A worker that can be started again from what it has saved. */
class Restartable {
  readonly waiting = [];
  readonly #saved = [];
  readonly #open;
  #machine;

  constructor(open) {
    this.#open = open;
    this.restart();
  }

  restart() {
    this.#machine = this.#open();
    for (const entries of this.#saved) this.#machine.restore(entries);
    this.#machine.start();
  }

  work(nowMs, count = Infinity) {
    const messages = this.waiting.splice(0, count).map(decodePacked);
    if (messages.length === 0) return { outputs: [] };
    const step = this.#machine.decide(messages, nowMs);
    this.#saved.push(step.entries);
    return step;
  }
}

/** The partitions of `geofence` and the `around` stage, joined by queues that the test empties at the pace that it likes. */
export class AroundRig {
  readonly alerts = [];
  /** All that reached the `nearby` topic, and the rows that the stage wrote to the store. */
  readonly nearby = [];
  readonly rows = [];
  readonly partitions;
  readonly around;
  nowMs = START_MS;
  hasPositions = false;
  /** Set it to have every worker start again before each batch. */
  restartsAlways = false;
  readonly #catalogue = new Catalogue();

  constructor(partitionCount = 3) {
    const context = {
      catalogue: this.#catalogue,
      settings: {},
      metrics: new Registry(),
      logger: pino({ level: 'silent' }),
      runtime: { cells: {}, log: { partitionCount: () => partitionCount } },
    };
    this.partitions = Array.from(
      { length: partitionCount },
      (_, number) => new Restartable(() => new GeofenceMachine(context, number)),
    );
    this.around = new Restartable(() => new AroundMachine(context));
    this.#broadcast(packEdits({ catalogueVersion: -1 }));
    this.drain();
  }

  /** The alerts as `type vehicle~other@second`, with the reason if there is one. */
  get story() {
    return this.alerts.map(
      ({ type, vehicleId, aroundVehicleId, timestamp, reason }) =>
        `${type} ${vehicleId}~${aroundVehicleId}@${(Date.parse(timestamp) - START_MS) / 1000}${reason ? ` ${reason}` : ''}`,
    );
  }

  fence(fields) {
    const { owner, ...rest } = fields;
    return this.edit(
      fenceEntry({ ...readFence({ id: 'f', radiusMeters: 100, ...rest }, { timeZone: 'UTC' }), owner }),
    );
  }

  register(vehicleId, fields) {
    return this.edit({ kind: 'vehicle', id: vehicleId, value: { vehicleId, tags: [], ...fields } });
  }

  edit(entry) {
    this.#catalogue.apply(entry, this.#catalogue.version + 1, this.nowMs);
    return this.#broadcast(packEdits({ catalogueVersion: this.#catalogue.version }));
  }

  erase(vehicleId) {
    this.#append(partitionOf(vehicleId, this.partitions.length), packErasure({ vehicleId }));
    return this;
  }

  /** Appends one request. The clock moves on to its newest position, if that is later. */
  send(fixes) {
    this.nowMs = fixes.reduce((latestMs, { timeMs }) => Math.max(latestMs, timeMs), this.nowMs);
    this.hasPositions = true;
    const writer = new PositionBlockWriter();
    for (const fix of fixes) writer.add(Object.assign(new PositionRow(), { receivedAtMs: this.nowMs }, fix));
    for (const { partition, value } of partitionPositions(writer.finish(), this.partitions.length))
      this.#append(partition, value);
    return this;
  }

  tick(seconds = 0.5) {
    this.nowMs += seconds * 1000;
    return this.#broadcast(packTick({ timeMs: this.nowMs, upSinceMs: 0 }));
  }

  /** Has a worker take some of what waits for it. */
  work(worker, count = Infinity) {
    if (this.restartsAlways) worker.restart();
    const { outputs, rows = [] } = worker.work(this.nowMs, count);
    if (worker === this.around) this.rows.push(...rows);
    for (const output of outputs) {
      const record = { ...output, timeMs: this.nowMs };
      if (output.topic === 'nearby') for (const list of [this.nearby, this.around.waiting]) list.push(record);
      const message = output.topic === 'events' ? decodePacked(record) : undefined;
      const block = message?.kind === 'alerts' ? message.unpack() : { rowCount: 0 };
      for (let row = 0; row < block.rowCount; row++)
        this.alerts.push(showAlert(new AlertRow().read(block, row)));
    }
  }

  /** Publishes a partition's last few records again, as its worker may after a crash. */
  resend(partition, count) {
    this.around.waiting.push(
      ...this.nearby.filter(({ key }) => readSender(key).partition === partition).slice(-count),
    );
    return this;
  }

  drain() {
    for (const worker of [...this.partitions, this.around]) this.work(worker);
    return this;
  }

  /** Lets all that was sent take effect. */
  settle(seconds = 2) {
    return this.tick(seconds).drain();
  }

  #broadcast(value) {
    for (const partition of this.partitions.keys()) this.#append(partition, value);
    return this;
  }

  #append(partition, value) {
    this.partitions[partition].waiting.push({ value, timeMs: this.nowMs });
  }
}

/** A position this many seconds after the start, and this many metres east of the centre. */
export function fix(vehicleId, seconds, meters, fields = {}) {
  return { vehicleId, timeMs: START_MS + seconds * 1000, ...place(meters), ...fields };
}

/**
 * What one fence gives when every pair is measured with GeographicLib at every moment, as sorted lines. `isWatched`
 * and `isCenter` say which vehicles are which. The fixes are in time order.
 */
export function bruteForce(fixes, fence, isWatched = () => true, isCenter = () => true) {
  const {
    rule = 'watch',
    radiusMeters,
    marginMeters,
    maxAgeSeconds = rule === 'keep-in' ? Infinity : 60,
  } = fence;
  const [opening, closing] = rule === 'watch' ? ['enter', 'exit'] : ['breach', 'clear'];
  const [latest, open, lines] = [new Map(), new Set(), []];
  function compare(watched, center, timeMs) {
    const [a, b] = [watched.vehicleId, center.vehicleId];
    if (!isWatched(a) || !isCenter(b) || (a > b && isWatched(b) && isCenter(a))) return;
    const pair = `${a},${b}`;
    if (
      rule !== 'keep-in' &&
      !open.has(pair) &&
      Math.abs(watched.latitude - center.latitude) * 110_000 > radiusMeters
    )
      return;
    const meters = WGS84.Inverse(watched.latitude, watched.longitude, center.latitude, center.longitude).s12;
    const isEngaged = rule === 'keep-in' ? meters > radiusMeters : meters <= radiusMeters;
    if (isEngaged === open.has(pair) || (!isEngaged && Math.abs(meters - radiusMeters) < marginMeters))
      return;
    open[isEngaged ? 'add' : 'delete'](pair);
    lines.push(`${pair},${timeMs},${isEngaged ? opening : closing}`);
  }
  for (let start = 0, end = 0; start < fixes.length; start = end) {
    const { timeMs } = fixes[start];
    for (; fixes[end]?.timeMs === timeMs; end++) latest.set(fixes[end].vehicleId, fixes[end]);
    for (const mover of fixes.slice(start, end)) {
      for (const other of latest.values()) {
        if (other.vehicleId === mover.vehicleId || timeMs - other.timeMs > maxAgeSeconds * 1000) continue;
        compare(mover, other, timeMs);
        compare(other, mover, timeMs);
      }
    }
  }
  return lines.sort();
}

/** Alerts in the form that `bruteForce` gives. */
export function linesOf(alerts) {
  return alerts
    .map((alert) => [alert.vehicleId, alert.aroundVehicleId, Date.parse(alert.timestamp), alert.type].join())
    .sort();
}

/** Vehicles that drive smoothly about one place, and report at odd moments, some at once and some after a long pause. */
export function wander(random, { latitude, longitude }, vehicleCount, seconds) {
  const fixes = [];
  for (let number = 0; number < vehicleCount; number++) {
    const [radiusMeters, offsetMeters, offsetBearing] = [50 + 150 * random(), 250 * random(), 360 * random()];
    const [phase, degreesPerSecond] = [360 * random(), (random() - 0.5) * (240 / radiusMeters)];
    const middle = WGS84.Direct(latitude, longitude, offsetBearing, offsetMeters);
    for (
      let second = Math.floor(20 * random());
      second < seconds;
      second += random() < 0.03 ? 100 : 1 + Math.floor(9 * random())
    ) {
      const { lat2, lon2 } = WGS84.Direct(
        middle.lat2,
        middle.lon2,
        phase + degreesPerSecond * second,
        radiusMeters,
      );
      fixes.push({
        vehicleId: `v${number}`,
        timeMs: START_MS + second * 1000,
        latitude: lat2,
        longitude: lon2,
      });
    }
  }
  return fixes.sort((a, b) => a.timeMs - b.timeMs);
}
