import { DEFAULT_STOP_RULE } from '../../schemas/trip.ts';
import type { Catalogue, Edit } from '../fences/catalogue.ts';
import { type CatalogueView, PastCatalogue } from '../fences/catalogue-view.ts';
import type { LiveFence } from '../fences/live-fence.ts';
import { boxContains } from '../geo/box.ts';
import type { PositionBlock, PositionRow } from '../stream/blocks/position-block.ts';
import type { Tick } from '../stream/signals.ts';
import { TripLog } from '../trips/trip-log.ts';
import { AttributeMerger } from '../vehicles/attributes.ts';
import { changesHands } from '../vehicles/last-position.ts';
import { COLUMN, type Vehicle } from '../vehicles/vehicle.ts';
import { VehicleTable } from '../vehicles/vehicle-table.ts';
import { Alerts } from './alerts.ts';
import { type Arrival, arrivalOf, noteSignOfLife, repeatsLastFix } from './arrival.ts';
import { ByVehicle } from './by-vehicle.ts';
import { mendTime } from './clock.ts';
import { Judge } from './judge.ts';
import { recheck } from './recheck.ts';
import { StayCheck } from './stay-check.ts';
import { deviceTimeOf, isMisdated, noticeStepBack } from './step-back.ts';
import { awaitsJump, rowOf, Strays, waitEndMs } from './strays.ts';
import { fireAtTick, nextDueAtMs } from './timers.ts';
import { Uptime } from './uptime.ts';
import { isWorthKeeping } from './visit-steps.ts';

/** Past this many, looking each vehicle up in the index is quicker than testing it against each edit. */
const MAX_EDITS_TO_SCAN = 16;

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
  readonly alerts = new Alerts();
  readonly vehicles = new VehicleTable();
  readonly uptime = new Uptime();
  readonly trips: TripLog;
  /** The version of the catalogue that every vehicle has been checked against, and that positions are judged by. */
  version: number;
  /** The catalogue as it was at that version. */
  view: CatalogueView;
  /** Is given each position that belongs in the history, and each revision of one. It must not keep the row. */
  keep: (position: PositionRow) => void = () => {};
  observer: Observer | undefined;
  /** No wait for a jump ends before this time on our clock. It needs a tick then, whatever the fences are. */
  nextWaitEndMs = Number.POSITIVE_INFINITY;
  readonly #catalogue: Catalogue;
  readonly #strays: Strays;
  /** The vehicles that have jumped. Most have stopped waiting by the time that a tick looks. */
  readonly #jumpedSlots = new Set<number>();
  readonly #byVehicle = new ByVehicle(this.vehicles);
  readonly #merger = new AttributeMerger();

  constructor(catalogue: Catalogue, stopRule = DEFAULT_STOP_RULE) {
    this.trips = new TripLog(this, stopRule);
    this.#strays = new Strays(
      new Judge(this.alerts, this.uptime, this.vehicles.budget, this.trips),
      (stray) => this.keep(stray),
      (vehicle) => this.observer?.confirmed(vehicle),
    );
    this.#catalogue = catalogue;
    this.version = catalogue.version;
    this.view = catalogue;
  }

  /** Also mends the position's time, and marks it with its owner and with whether it is late. */
  take(position: PositionRow, slot = this.vehicles.slotFor(position.vehicleId)): Arrival {
    const vehicle = this.vehicles.load(slot);
    if (!position.signOfLife) mendTime(vehicle, position);
    const arrival = arrivalOf(vehicle, position);
    position.profile = this.view.profileOf(position.vehicleId);
    position.late = arrival === 'late';
    if (position.late) return this.#takeLate(slot, vehicle, position);
    if (arrival === 'repeat' && !repeatsLastFix(vehicle, position)) return arrival;
    vehicle.profile = position.profile;
    vehicle.attributes = this.#merger.merge(vehicle.attributes, position.attributes);
    if (arrival === 'new') {
      this.#strays.advance(this.view, vehicle, position);
      this.keep(position);
      this.noticeWait(slot, vehicle);
      this.observer?.moved(vehicle);
    } else {
      noteSignOfLife(vehicle, position);
      this.trips.hear(vehicle, position);
      this.observer?.heard(vehicle);
    }
    this.#store(slot, vehicle);
    return arrival;
  }

  /** Takes the blocks' positions a vehicle at a time. */
  takeAll(blocks: readonly PositionBlock[]): void {
    this.#byVehicle.forEach(blocks, (position, slot) => this.take(position, slot));
  }

  /** Takes as real the jumps whose waits are over by this time on our clock; by default, all of them. */
  endWaits(nowMs = Number.MAX_VALUE): void {
    if (nowMs < this.nextWaitEndMs) return;
    const slots = [...this.#jumpedSlots];
    this.#jumpedSlots.clear();
    this.nextWaitEndMs = Number.POSITIVE_INFINITY;
    for (const slot of slots) {
      const vehicle = this.#load(slot);
      if (waitEndMs(vehicle) <= nowMs) {
        this.#strays.confirm(this.view, vehicle);
        this.#store(slot, vehicle);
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
    this.endWaits(tick.timeMs);
    if (this.trips.beginLook(tick.timeMs)) this.presumeStops(tick.timeMs);
    if (!this.uptime.observe(tick) || !this.view.hasTimers) return;
    for (const slot of this.vehicles.slotsDueBy(tick.timeMs)) {
      const vehicle = this.#load(slot);
      for (const stay of vehicle.stays ?? []) {
        if (!awaitsJump(vehicle, stay)) fireAtTick(new StayCheck(this, vehicle, stay), tick.timeMs);
      }
      const kept = vehicle.stays?.filter((stay) => isWorthKeeping(stay, vehicle));
      vehicle.stays = kept?.length ? kept : undefined;
      this.#store(slot, vehicle);
    }
  }

  /** Ends the trips of the vehicles that have fallen silent by this time on our clock. */
  presumeStops(nowMs: number): void {
    const { vehicles } = this;
    const isUnderWay = (slot: number): boolean =>
      vehicles.numberAt(slot, COLUMN.isStopped) !== 1 && vehicles.numberAt(slot, COLUMN.isPresumed) !== 1;
    for (const slot of vehicles.slotsWhere(isUnderWay)) {
      const vehicle = this.#load(slot);
      if (this.trips.presumeStop(vehicle, nowMs)) this.#store(slot, vehicle);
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
    const edits = this.#catalogue.editsBetween(this.version, this.view.version);
    this.#recheck(edits ? this.#slotsAffectedBy(edits) : this.vehicles.slotsWhere(() => true));
  }

  /** Moves on to the present version, whatever has been edited. */
  applyAllEdits(): void {
    this.view = this.#catalogue;
    this.#recheck(this.vehicles.slotsWhere(() => true));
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
      const vehicle = this.#load(slot);
      const isQuiet = vehicle.reportedAtMs < beforeMs;
      // An open stop would keep its place in the history for ever.
      if (vehicle.receivedAtMs < beforeMs && !Number.isNaN(vehicle.motion.lastMs)) {
        this.trips.end(vehicle);
        this.#store(slot, vehicle);
      }
      // A recording is old as it arrives, and may still be arriving.
      if (isQuiet && !vehicle.stays && !(vehicle.receivedAtMs >= beforeMs)) gone.push(vehicle.id);
      else if (vehicle.isPlaced || (isQuiet && vehicle.attributes)) {
        vehicle.isExpired = true;
        vehicle.setNote('older', undefined);
        if (isQuiet) vehicle.attributes = undefined;
        this.#store(slot, vehicle);
      }
    }
    return gone;
  }

  #takeLate(slot: number, vehicle: Vehicle, position: PositionRow): Arrival {
    const stepped = noticeStepBack(vehicle, position);
    vehicle.profile = position.profile;
    this.#store(slot, vehicle);
    if (!stepped) {
      this.keep(position);
      return 'late';
    }
    // All but the last have been stored.
    for (const stored of stepped.slice(0, -1)) {
      if (isMisdated(vehicle, stored)) this.keep(rowOf({ ...stored, removed: true, revision: 2 }));
    }
    for (const each of stepped)
      this.take(rowOf({ ...each, timeMs: deviceTimeOf(each), deviceTimeMs: Number.NaN }), slot);
    return 'new';
  }

  /** Keeps a row that repair has changed. */
  save(slot: number, vehicle: Vehicle): void {
    this.#store(slot, vehicle);
  }

  #recheck(slots: Iterable<number>): void {
    for (const slot of slots) {
      const vehicle = this.vehicles.load(slot);
      if (changesHands(vehicle.owner, this.view.profileOf(vehicle.id).owner)) {
        vehicle.profile = { owner: vehicle.owner, tags: [] };
        this.trips.end(vehicle);
      }
      const hadStays = vehicle.stays !== undefined;
      recheck(this.view, this.alerts, vehicle, this.version, this.vehicles.budget);
      if (hadStays || vehicle.stays || vehicle.owner !== vehicle.profile.owner) this.#store(slot, vehicle);
    }
    const sinceVersion = this.version;
    this.version = this.view.version;
    this.observer?.edited(sinceVersion);
  }

  #slotsAffectedBy(edits: Edit[]): Set<number> {
    const fences = edits.flatMap(({ before, after }) => [before ?? [], after ?? []].flat());
    const named = [
      ...edits.flatMap((edit) => edit.vehicleId ?? []),
      ...fences.flatMap((fence) => fence.definition.vehicles ?? []),
    ];
    const broad = fences.filter(({ definition }) => definition.tags || !definition.vehicles);
    return new Set([...named.flatMap((id) => this.vehicles.slotOf(id) ?? []), ...this.#slotsNear(broad)]);
  }

  #slotsNear(fences: LiveFence[]): number[] {
    const { vehicles } = this;
    if (fences.length === 0) return [];
    if (fences.length > MAX_EDITS_TO_SCAN || fences.some((fence) => fence.rule === 'keep-in'))
      return vehicles.slotsWhere(() => true);
    const boxes = fences.map((fence) => fence.shape.box);
    return vehicles.slotsWhere((slot) => {
      const latitude = vehicles.numberAt(slot, COLUMN.latitude);
      const longitude = vehicles.numberAt(slot, COLUMN.longitude);
      return (
        boxes.some((box) => boxContains(box, latitude, longitude)) ||
        vehicles.staysAt(slot)?.some((stay) => fences.includes(stay.fence as LiveFence)) === true
      );
    });
  }

  #load(slot: number): Vehicle {
    const vehicle = this.vehicles.load(slot);
    vehicle.profile = this.view.profileOf(vehicle.id);
    return vehicle;
  }

  #store(slot: number, vehicle: Vehicle): void {
    vehicle.owner = vehicle.profile.owner;
    this.trips.notice(vehicle);
    this.vehicles.store(slot, vehicle, this.#dueAtMs(vehicle));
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
