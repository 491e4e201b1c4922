import { NO_OWNER } from '../../schemas/keys.ts';
import { DEFAULT_STOP_RULE } from '../../schemas/trip.ts';
import type { Catalogue, Edit } from '../fences/catalogue.ts';
import { type CatalogueView, PastCatalogue } from '../fences/catalogue-view.ts';
import { type PositionBlock, PositionRow } from '../stream/blocks/position-block.ts';
import type { Tick } from '../stream/signals.ts';
import { TripLog } from '../trips/trip-log.ts';
import { COLUMN, type Vehicle } from '../vehicles/vehicle.ts';
import { VehicleTable } from '../vehicles/vehicle-table.ts';
import { mayHoldAlarm, raiseAlarms } from './alarms.ts';
import { Alerts } from './alerts.ts';
import { type Arrival, arrivalOf, isOldHeartbeat, noteSignOfLife, repeatsLastFix } from './arrival.ts';
import { ByVehicle } from './by-vehicle.ts';
import { mendTime } from './clock.ts';
import { Judge } from './judge.ts';
import { Rechecker } from './rechecker.ts';
import { StayCheck } from './stay-check.ts';
import { deviceTimeOf, isMisdated, noticeStepBack } from './step-back.ts';
import { awaitsJump, rowOf, Strays, waitEndMs } from './strays.ts';
import { fireAtTick, nextDueAtMs } from './timers.ts';
import { heardUntilMs, Uptime } from './uptime.ts';
import { isWorthKeeping } from './visit-steps.ts';
import { judgeAttributes } from './where.ts';

/** Raising and packing an alert costs about as much as judging this many stays. */
const WORK_PER_ALERT = 20;

/** Follows the vehicles for a later stage. It must not keep a row. */
export interface Observer {
  /** The vehicle has a new position, which may be a jump. */
  moved(vehicle: Vehicle): void;
  /** It is at a jump that has proved real. */
  confirmed(vehicle: Vehicle): void;
  /** It has sent a message with no new fix. */
  heard(vehicle: Vehicle): void;
  /** The geofencer has moved on to a later version of the catalogue. */
  edited(sinceVersion: number): void;
}

/** The engine for one set of vehicles: positions, ticks and edits go in, and alerts come out. */
export class Geofencer {
  readonly alerts: Alerts;
  readonly vehicles = new VehicleTable();
  readonly uptime = new Uptime();
  readonly trips: TripLog;
  readonly rechecker = new Rechecker(this);
  /** The version of the catalogue that positions are judged by. `load` gives a vehicle as checked against it. */
  version: number;
  /** The catalogue as it was at that version. */
  view: CatalogueView;
  /** Is given each position that belongs in the history, and each revision of one. It must not keep the row. */
  keep: (position: PositionRow) => void = () => {};
  observer: Observer | undefined;
  /** No wait for a jump ends before this time on our clock. It needs a tick then, whatever the fences are. */
  nextWaitEndMs = Number.POSITIVE_INFINITY;
  /** Whose position was the last that `takeAll` took. */
  lastOwner = NO_OWNER;
  readonly #catalogue: Catalogue;
  readonly #judge: Judge;
  readonly #strays: Strays;
  /** The vehicles that have jumped. Most have stopped waiting by the time that a tick looks. */
  readonly #jumpedSlots = new Set<number>();
  #staysJudged = 0;
  readonly #position = new PositionRow();
  readonly #byVehicle = new ByVehicle(this.vehicles);

  constructor(catalogue: Catalogue, stopRule = DEFAULT_STOP_RULE) {
    this.alerts = new Alerts(catalogue);
    this.trips = new TripLog(this, stopRule);
    this.#judge = new Judge(this.alerts, this.uptime, this.vehicles.budget, this.trips);
    this.#strays = new Strays(
      this.#judge,
      (stray) => this.keep(stray),
      (vehicle) => this.observer?.confirmed(vehicle),
    );
    this.#catalogue = catalogue;
    this.version = catalogue.version;
    this.view = catalogue;
  }

  /** Also mends the position's time, and marks it with its owner and with whether it is late. */
  take(position: PositionRow, slot = this.vehicles.slotFor(position.vehicleId)): Arrival {
    const vehicle = this.load(slot);
    const arrival = this.#advance(slot, vehicle, position);
    this.save(slot, vehicle);
    return arrival;
  }

  /** A vehicle's row, with its profile. It is always the same object, refilled. */
  load(slot: number): Vehicle {
    this.rechecker.catchUp(slot);
    const vehicle = this.vehicles.load(slot);
    vehicle.profile = this.view.profileOf(vehicle.id);
    return vehicle;
  }

  /** Keeps a row that has been changed. */
  save(slot: number, vehicle: Vehicle): void {
    vehicle.owner = vehicle.profile.owner;
    this.trips.notice(vehicle);
    this.vehicles.store(slot, vehicle, this.#dueAtMs(vehicle));
  }

  /** Takes the blocks' positions a vehicle at a time, until `work` reaches a limit, and tells whether it took all. */
  takeAll(
    blocks: readonly PositionBlock[],
    workLimit = Number.POSITIVE_INFINITY,
    taken: readonly Uint8Array[] = blocks.map(({ rowCount }) => new Uint8Array(rowCount)),
    mustWait?: (vehicleId: string) => boolean,
  ): boolean {
    return this.#byVehicle.forEach(blocks, taken, (slot, positions, start, end) => {
      if (this.work >= workLimit || mustWait?.(this.vehicles.ids[slot])) return start;
      return this.#takeRun(slot, positions, start, end, workLimit);
    });
  }

  /** A running measure of time and memory. Positions are left out, since the log bounds how many are in a batch. */
  get work(): number {
    return this.#staysJudged + WORK_PER_ALERT * this.alerts.raisedCount;
  }

  /** Takes as real the jumps whose waits are over by this time on our clock; by default, all of them. */
  endWaits(nowMs = Number.MAX_VALUE, tick: Pick<Tick, 'heldSinceMs'> = {}): void {
    if (nowMs < this.nextWaitEndMs) return;
    const slots = [...this.#jumpedSlots];
    this.#jumpedSlots.clear();
    this.nextWaitEndMs = Number.POSITIVE_INFINITY;
    for (const slot of slots) {
      const vehicle = this.load(slot);
      if (waitEndMs(vehicle) <= Math.min(nowMs, heardUntilMs(tick, vehicle.source))) {
        this.#strays.confirm(this.view, vehicle);
        this.save(slot, vehicle);
      } else this.noticeWait(slot, vehicle);
    }
  }

  /** Call it for each row that is restored. */
  noticeWait(slot: number, vehicle: Pick<Vehicle, 'notes'>): void {
    if (!vehicle.notes?.jump) return;
    this.#jumpedSlots.add(slot);
    this.nextWaitEndMs = Math.min(this.nextWaitEndMs, waitEndMs(vehicle));
  }

  tick(tick: Tick): void {
    this.endWaits(tick.timeMs, tick);
    if (this.trips.beginLook(tick.timeMs)) this.presumeStops(tick.timeMs);
    if (!this.uptime.observe(tick) || !this.view.hasTimers) return;
    for (const slot of this.vehicles.slotsDueBy(tick.timeMs)) {
      const vehicle = this.load(slot);
      for (const stay of vehicle.stays ?? []) {
        if (!awaitsJump(vehicle, stay)) fireAtTick(new StayCheck(this, vehicle, stay), tick.timeMs);
      }
      const kept = vehicle.stays?.filter((stay) => isWorthKeeping(stay, vehicle));
      vehicle.stays = kept?.length ? kept : undefined;
      this.save(slot, vehicle);
    }
  }

  /** Ends the trips of the vehicles that have fallen silent by this time on our clock. */
  presumeStops(nowMs: number): void {
    const { vehicles } = this;
    const isUnderWay = (slot: number): boolean =>
      (vehicles.numberAt(slot, COLUMN.isStopped) !== 1 || vehicles.numberAt(slot, COLUMN.awayMs) > 0) &&
      vehicles.numberAt(slot, COLUMN.isPresumed) !== 1;
    for (const slot of vehicles.slotsWhere(isUnderWay)) {
      const vehicle = this.load(slot);
      if (this.trips.presumeStop(vehicle, nowMs)) this.save(slot, vehicle);
    }
  }

  /**
   * Call it whenever the catalogue may have changed, so that the engine goes on seeing its own version.
   * False means that the catalogue can no longer show that version. The engine must then be brought to the present.
   */
  holdView(version = this.version): boolean {
    if (version >= this.#catalogue.version) {
      this.view = this.#catalogue;
      return version === this.#catalogue.version;
    }
    const held = this.view instanceof PastCatalogue && this.view.version === version ? this.view : undefined;
    const past = held ?? new PastCatalogue(this.#catalogue, version);
    const isWhole = past.catchUp();
    this.view = isWhole ? past : this.#catalogue;
    return isWhole;
  }

  /** Moves on to a later version, and checks what was edited on the way against the vehicles' last positions. */
  applyEdits(version: number): void {
    this.holdView(version);
    this.#moveToView(this.#catalogue.editsBetween(this.version, this.view.version));
  }

  /** Moves on to the present version, whatever has been edited. */
  applyAllEdits(): void {
    this.view = this.#catalogue;
    this.#moveToView(undefined);
  }

  /** Sets the timers of rows that were restored at this version. */
  resumeTimers(): void {
    for (const slot of this.vehicles.slotsWhere((each) => this.vehicles.staysAt(each) !== undefined)) {
      const vehicle = this.vehicles.load(slot);
      this.vehicles.restore(slot, vehicle, this.#dueAtMs(vehicle));
    }
  }

  /**
   * Retention: hides the positions and drops the attributes that date from before a time. Returns the vehicles that
   * nothing is left of. One with a visit or a timer under way keeps its row, or its next alert would be lost or doubled.
   */
  expire(beforeMs: number): string[] {
    const { vehicles } = this;
    const gone: string[] = [];
    for (const slot of vehicles.slotsWhere((each) => !(vehicles.numberAt(each, COLUMN.timeMs) >= beforeMs))) {
      const vehicle = this.load(slot);
      const isQuiet = vehicle.reportedAtMs < beforeMs;
      // An open stop would keep its place in the history for ever.
      if (vehicle.motion.lastMs < beforeMs) {
        this.trips.end(vehicle);
        this.save(slot, vehicle);
      }
      // A recording is old as it arrives, and may still be arriving.
      if (isQuiet && !vehicle.stays && !(vehicle.receivedAtMs >= beforeMs)) gone.push(vehicle.id);
      else if (vehicle.isPlaced || (isQuiet && vehicle.attributes)) {
        vehicle.isExpired = true;
        vehicle.setNote('older', undefined);
        if (isQuiet) vehicle.attributes = undefined;
        this.save(slot, vehicle);
      }
    }
    return gone;
  }

  /** The row is loaded and saved once for all of the vehicle's positions. Gives the first that is left. */
  #takeRun(slot: number, positions: PositionBlock, start: number, end: number, workLimit: number): number {
    const vehicle = this.load(slot);
    let row = start;
    while (row < end && this.work < workLimit) {
      this.#advance(slot, vehicle, this.#position.read(positions, row++));
      this.#staysJudged += vehicle.stays?.length ?? 0;
    }
    this.lastOwner = vehicle.profile.owner;
    this.save(slot, vehicle);
    return row;
  }

  /** The caller saves the row. */
  #advance(slot: number, vehicle: Vehicle, position: PositionRow): Arrival {
    // The repeat of an earlier fix must change nothing, so it is undone from the table. Only notes can show one.
    if (vehicle.notes?.recent) this.save(slot, vehicle);
    vehicle.source = position.source ?? vehicle.source;
    // No later stage needs it, and a column that varies takes room in each block.
    position.source = undefined;
    if (!position.signOfLife) mendTime(vehicle, position);
    const arrival = arrivalOf(vehicle, position);
    position.profile = vehicle.profile;
    position.late = arrival === 'late';
    if (position.late) return this.#takeLate(slot, vehicle, position);
    if (arrival === 'repeat' && !repeatsLastFix(vehicle, position)) {
      this.load(slot);
      return arrival;
    }
    if (arrival === 'new') {
      this.#strays.advance(this.view, vehicle, position);
      this.keep(position);
      this.noticeWait(slot, vehicle);
      if (position.timeMs >= (vehicle.notes?.matchedAtMs ?? Number.NaN))
        vehicle.setNote('matchedAtMs', undefined);
      this.observer?.moved(vehicle);
    } else this.#hear(vehicle, position);
    if (mayHoldAlarm(position)) raiseAlarms(this, vehicle, position, arrival);
    return arrival;
  }

  #hear(vehicle: Vehicle, message: PositionRow): void {
    if (!isOldHeartbeat(vehicle, message)) this.#judge.takeAttributes(vehicle, message);
    noteSignOfLife(vehicle, message);
    this.trips.hear(vehicle, message);
    if (vehicle.attributes) judgeAttributes(this, this.vehicles.budget, vehicle, message);
    this.observer?.heard(vehicle);
  }

  #takeLate(slot: number, vehicle: Vehicle, position: PositionRow): Arrival {
    const stepped = noticeStepBack(vehicle, position);
    if (!stepped && mayHoldAlarm(position)) raiseAlarms(this, vehicle, position, 'late');
    if (!stepped) {
      this.keep(position);
      return 'late';
    }
    // All but the last have been stored.
    for (const stored of stepped.slice(0, -1)) {
      if (isMisdated(vehicle, stored)) this.keep(rowOf({ ...stored, removed: true, revision: 2 }));
    }
    for (const each of stepped)
      this.#advance(slot, vehicle, rowOf({ ...each, timeMs: deviceTimeOf(each), deviceTimeMs: Number.NaN }));
    return 'new';
  }

  #moveToView(edits: Edit[] | undefined): void {
    const sinceVersion = this.version;
    this.version = this.view.version;
    this.rechecker.takeEdits(sinceVersion, edits);
    this.observer?.edited(sinceVersion);
  }

  #dueAtMs(vehicle: Vehicle): number {
    let dueAtMs = Number.POSITIVE_INFINITY;
    if (!vehicle.stays || !this.view.hasTimers) return dueAtMs;
    for (const stay of vehicle.stays) {
      if (stay.fence.hasTimers && !awaitsJump(vehicle, stay))
        dueAtMs = Math.min(dueAtMs, nextDueAtMs(new StayCheck(this, vehicle, stay)));
    }
    return dueAtMs;
  }
}
