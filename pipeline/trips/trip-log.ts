import type { LegRow } from '../../schemas/records/leg.ts';
import type { PositionRow } from '../../schemas/records/position.ts';
import type { StopRule } from '../../schemas/trip.ts';
import type { CatalogueView } from '../fences/catalogue-view.ts';
import type { Fix } from '../geofence/stay.ts';
import type { Vehicle } from '../vehicles/vehicle.ts';
import { Detector } from './detector.ts';
import { MAX_AWAY_MS } from './doubt.ts';
import { ignitionIn, MOVING_KMH } from './idling.ts';
import { Legs, LegWriter, removalOf } from './legs.ts';
import { Motion } from './motion.ts';

/** One that fell silent while it drove has more likely lost its signal, so it gets this many times as long. */
const MOVING_PATIENCE = 3;
/** Positions that arrive long after they were made are taken to go on coming for this many of their intervals. */
const AWAITED_INTERVALS = 3;
/** Looking for silent vehicles reads every row, so it is done only this many times in the length of a stop. */
const LOOKS_PER_STOP = 10;

/** What has happened to a vehicle since repair began to read its history. */
interface Meanwhile {
  messages: [fix: Fix, ignition: number][];
  rows: LegRow[];
}

/** The engine's side of trips: it steps each vehicle's motion, and gathers the trips and stops to be stored. */
export class TripLog {
  readonly legs = new Legs();
  /** No vehicle is presumed to have stopped before this time on our clock. It needs a tick then. */
  nextLookMs = Number.POSITIVE_INFINITY;
  readonly #stopMs: number;
  readonly #writer: LegWriter;
  readonly #detector: Detector;
  readonly #meanwhile = new Map<string, Meanwhile>();
  #motion = new Motion();
  #notBeforeMs = 0;
  #isWithdrawing = false;

  constructor(catalogue: { readonly view: CatalogueView }, rule: StopRule) {
    this.#stopMs = 1000 * rule.seconds;
    this.#writer = new LegWriter(catalogue, (row) => this.#add(row));
    this.#detector = new Detector(rule, this.#writer);
  }

  /** Takes a position that is on the vehicle's track. */
  take(vehicle: Vehicle, position: PositionRow): void {
    // It may have waited as a jump while the vehicle changed hands.
    if (position.profile.owner !== vehicle.profile.owner) return;
    this.#step(vehicle, position, ignitionOf(vehicle, position));
  }

  /** Takes a message with no new fix, which can still say that the engine runs, or has been turned off. */
  hear(vehicle: Vehicle, position: PositionRow): void {
    const ignition = ignitionOf(vehicle, position);
    const timeMs = vehicle.notes?.lastSign?.timeMs;
    if (timeMs === undefined || !(ignition >= 0 || vehicle.motion.ignition >= 0)) return;
    this.#step(vehicle, signAt(timeMs), ignition);
  }

  /** Ends the trip or stop at the last fix, as when the vehicle changes hands. It is stored with the present profile. */
  end(vehicle: Vehicle): void {
    this.#select(vehicle);
    this.#meanwhile.delete(vehicle.id);
    if (vehicle.motion.isPresumed === 1) this.#withdrawPresumedStop();
    this.#detector.end(vehicle.motion);
  }

  /** Call it for each row that changes or is restored. */
  notice(vehicle: Pick<Vehicle, 'motion' | 'receivedAtMs' | 'intervalMs'>): void {
    const dueAtMs = this.#silentAtMs(vehicle);
    if (dueAtMs < this.nextLookMs) this.nextLookMs = Math.max(dueAtMs, this.#notBeforeMs);
  }

  /** Tells whether it is time to give the vehicles to `presumeStop`. */
  beginLook(nowMs: number): boolean {
    if (nowMs < this.nextLookMs) return false;
    this.nextLookMs = Number.POSITIVE_INFINITY;
    this.#notBeforeMs = nowMs + this.#stopMs / LOOKS_PER_STOP;
    return true;
  }

  /**
   * Ends the trip of a vehicle that has been silent for long, and tells whether it did. Only the history learns of that.
   * The next fix undoes it and then decides for itself, so what is stored in the end never depends on our clock.
   */
  presumeStop(vehicle: Vehicle, nowMs: number): boolean {
    if (!(this.#silentAtMs(vehicle) <= nowMs)) {
      this.notice(vehicle);
      return false;
    }
    this.#select(vehicle);
    this.#detector.presumeStop(vehicle.motion);
    vehicle.motion.isPresumed = 1;
    return true;
  }

  /** Voids the readings of repair that have begun. */
  endReadings(): void {
    this.#meanwhile.clear();
  }

  /**
   * Repair is about to read the vehicle's history, through the time that this returns. What the vehicle does from now
   * on is kept, to be done again after the correction. So one that reports faster than repair works is repaired too.
   */
  beginReading({ id, motion, notes, timeMs }: Vehicle): number {
    const presentMs = notes?.jump ? notes.jump.positions[0].timeMs - 1 : timeMs;
    // The history has no heartbeats, so the last one is heard again.
    const messages: Meanwhile['messages'] =
      motion.heardMs > presentMs ? [[signAt(motion.heardMs), motion.ignition]] : [];
    this.#meanwhile.set(id, { messages, rows: [] });
    return presentMs;
  }

  /** Stores what repair has found, unless the vehicle has been forgotten since the reading began. */
  correct(vehicle: Vehicle, rows: readonly LegRow[], columns: readonly (number | null)[] | undefined): void {
    const meanwhile = this.#meanwhile.get(vehicle.id);
    if (!meanwhile) return;
    this.#meanwhile.delete(vehicle.id);
    this.#select(vehicle);
    if (columns) for (const row of meanwhile.rows) this.#add(removalOf(row));
    for (const row of rows) this.#add(row);
    if (!columns) return;
    const { revision, isPresumed } = vehicle.motion;
    // JSON writes NaN as null.
    vehicle.motion.readColumns(
      columns.map((value) => value ?? Number.NaN),
      0,
    ).revision = revision;
    for (const [fix, ignition] of meanwhile.messages) this.#step(vehicle, fix, ignition);
    if (isPresumed === 1) this.presumeStop(vehicle, Number.MAX_VALUE);
  }

  #step(vehicle: Vehicle, fix: Fix, ignition: number): void {
    this.#select(vehicle);
    if (this.#meanwhile.size > 0) this.#meanwhile.get(vehicle.id)?.messages.push([{ ...fix }, ignition]);
    if (vehicle.motion.isPresumed === 1 && !Number.isNaN(fix.latitude)) this.#withdrawPresumedStop();
    this.#detector.take(vehicle.motion, fix, ignition);
  }

  #withdrawPresumedStop(): void {
    const motion = this.#motion;
    motion.isPresumed = Number.NaN;
    // The motion is as it was, so the same legs are presumed again.
    this.#isWithdrawing = true;
    this.#detector.presumeStop(motion);
    this.#isWithdrawing = false;
    this.#detector.announce(motion);
  }

  /** When, on our clock, it has been silent for long enough to presume a stop. NaN if there is none to presume. */
  #silentAtMs({ motion, receivedAtMs, intervalMs }: Parameters<TripLog['notice']>[0]): number {
    if (motion.isPresumed === 1) return Number.NaN;
    if (motion.isStopped === 1) return Math.max(motion.awayMs + MAX_AWAY_MS, receivedAtMs + this.#stopMs);
    const isMoving = motion.lastSpeedKmh >= MOVING_KMH && motion.lastIgnition !== 0;
    const waitMs = isMoving ? MOVING_PATIENCE * this.#stopMs : this.#stopMs;
    const awaitedMs = Math.min(waitMs, AWAITED_INTERVALS * intervalMs || waitMs);
    return Math.max(Math.min(motion.lastMs, receivedAtMs) + waitMs, receivedAtMs + awaitedMs);
  }

  #select(vehicle: Vehicle): void {
    this.#writer.vehicle = vehicle;
    this.#motion = vehicle.motion;
  }

  #add(row: LegRow): void {
    this.#motion.revision = (this.#motion.revision || 0) + 1;
    row.removed ||= this.#isWithdrawing;
    row.revision = this.#motion.revision;
    this.legs.add(row);
    this.#meanwhile.get(row.vehicleId)?.rows.push(row);
  }
}

function signAt(timeMs: number): Fix {
  return {
    timeMs,
    latitude: Number.NaN,
    longitude: Number.NaN,
    speedKmh: Number.NaN,
    accuracyMeters: Number.NaN,
  };
}

function ignitionOf({ attributes }: Vehicle, { attributes: text }: PositionRow): number {
  if (text === '') return Number.NaN;
  // The vehicle's attributes are parsed already, but can be those of a later position.
  return ignitionIn(attributes?.lastChange === text ? attributes.values : JSON.parse(text));
}
