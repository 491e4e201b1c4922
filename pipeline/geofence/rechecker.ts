import { NO_OWNER } from '../../schemas/keys.ts';
import type { Edit } from '../fences/catalogue.ts';
import type { LiveFence } from '../fences/live-fence.ts';
import { boxContains } from '../geo/box.ts';
import { changesHands } from '../vehicles/last-position.ts';
import { COLUMN } from '../vehicles/vehicle.ts';
import type { Geofencer } from './geofencer.ts';
import { recheck } from './recheck.ts';
import { Sweep, WORK_PER_STEP } from './sweep.ts';

/** Past this many, looking each vehicle up in the index is quicker than testing it against each edit. */
const MAX_EDITS_TO_SCAN = 16;

/**
 * Decides which vehicles to check against edits, and when. Most edits are dealt with at once. A large one begins a
 * sweep, during which a vehicle is checked at its turn, or as soon as anything else concerns it.
 */
export class Rechecker {
  sweep: Sweep | undefined;
  readonly #engine: Geofencer;

  constructor(engine: Geofencer) {
    this.#engine = engine;
  }

  /** The engine has moved on from a version, at `alerts.editedAtMs`. Without the edits, all may have changed. */
  takeEdits(sinceVersion: number, edits: Edit[] | undefined): void {
    const { vehicles, alerts } = this.#engine;
    const slots = edits && this.#fewSlotsAffectedBy(edits);
    if (slots) {
      for (const slot of slots) this.#recheck(slot, sinceVersion, alerts.editedAtMs);
      return;
    }
    const wasSweeping = this.sweep !== undefined;
    this.sweep ??= new Sweep(vehicles);
    this.sweep.addEdits(sinceVersion, alerts.editedAtMs);
    if (!wasSweeping) this.step();
  }

  step(): void {
    const { sweep } = this;
    const { vehicles, version } = this.#engine;
    sweep?.step((slot) => {
      const countBefore = vehicles.staysAt(slot)?.length ?? 0;
      this.#recheck(slot, version, sweep.record.editedAtMs, true);
      return 1 + Math.max(countBefore, vehicles.staysAt(slot)?.length ?? 0);
    });
    if (sweep?.isDone) this.sweep = undefined;
  }

  /** Call it before a vehicle's row is used. */
  catchUp(slot: number): void {
    const { sweep } = this;
    if (!sweep) return;
    const { vehicles, version } = this.#engine;
    const { id, notes } = vehicles.load(slot);
    if (notes?.checkedVersion === version) return;
    sweep.include(slot);
    if (sweep.sinceVersionOf(id) !== undefined) this.#recheck(slot, version, sweep.record.editedAtMs);
  }

  /** Checks the vehicle against the edits since a version, and against any earlier ones that it is waiting for. */
  #recheck(slot: number, sinceVersion: number, editedAtMs: number, isItsTurn = false): void {
    const { vehicles, view, version, alerts, trips } = this.#engine;
    const vehicle = vehicles.load(slot);
    const waitsSince = this.sweep?.sinceVersionOf(vehicle.id);
    const checkedVersion = vehicle.notes?.checkedVersion;
    const isAhead = waitsSince !== undefined && !isItsTurn;
    const mustSave = isAhead || checkedVersion !== undefined || vehicle.stays !== undefined;
    if (changesHands(vehicle.owner, view.profileOf(vehicle.id).owner)) {
      vehicle.profile = { owner: vehicle.owner, tags: [] };
      trips.end(vehicle);
    }
    alerts.editedAtMs = editedAtMs;
    recheck(view, alerts, vehicle, checkedVersion ?? waitsSince ?? sinceVersion, vehicles.budget);
    vehicle.setNote('checkedVersion', isAhead ? version : undefined);
    if (mustSave || vehicle.stays || vehicle.owner !== vehicle.profile.owner)
      this.#engine.save(slot, vehicle);
  }

  /** Undefined if they may be too much work for one step. */
  #fewSlotsAffectedBy(edits: Edit[]): Set<number> | undefined {
    const { vehicles } = this.#engine;
    const fences = edits.flatMap(({ before, after }) => [before ?? [], after ?? []].flat());
    const broad = fences.filter((fence) => !fence.namesVehicles || fence.definition.tags);
    const slots = new Set<number>();
    let work = 0;
    const add = (slot: number | undefined, fenceCount: number): boolean => {
      if (slot === undefined) return true;
      work += fenceCount + (slots.has(slot) ? 0 : (vehicles.staysAt(slot)?.length ?? 0));
      slots.add(slot);
      return work <= WORK_PER_STEP;
    };
    const areFew =
      edits.every(
        ({ vehicleId }) =>
          vehicleId === undefined || add(vehicles.slotOf(vehicleId), this.#fenceCountOf(vehicleId)),
      ) &&
      fences.every(
        (fence) =>
          !fence.namesVehicles || fence.definition.vehicles?.every((id) => add(vehicles.slotOf(id), 1)),
      ) &&
      this.#slotsNear(broad).every((slot) => add(slot, broad.length));
    return areFew ? slots : undefined;
  }

  /** A new tag or owner can bring a vehicle under any number of fences. */
  #fenceCountOf(vehicleId: string): number {
    const { vehicles, view } = this.#engine;
    const slot = vehicles.slotOf(vehicleId);
    if (slot === undefined) return 0;
    const { latitude, longitude } = vehicles.load(slot);
    return 1 + view.scopes.lookUp(vehicleId, view.profileOf(vehicleId), latitude, longitude);
  }

  #slotsNear(fences: LiveFence[]): number[] {
    const { vehicles } = this.#engine;
    if (fences.length === 0) return [];
    const owners = new Set(fences.map(({ owner }) => owner));
    // A vehicle whose row has another owner than the catalogue is named by an edit, or waits for a sweep.
    const isOwn = (slot: number): boolean => owners.has(NO_OWNER) || owners.has(vehicles.ownerAt(slot));
    if (fences.length > MAX_EDITS_TO_SCAN || fences.some((fence) => fence.rule === 'keep-in'))
      return vehicles.slotsWhere(isOwn);
    const boxes = fences.map((fence) => fence.shape.box);
    return vehicles.slotsWhere((slot) => {
      if (!isOwn(slot)) return false;
      const latitude = vehicles.numberAt(slot, COLUMN.latitude);
      const longitude = vehicles.numberAt(slot, COLUMN.longitude);
      return (
        boxes.some((box) => boxContains(box, latitude, longitude)) ||
        vehicles.staysAt(slot)?.some((stay) => fences.includes(stay.fence as LiveFence)) === true
      );
    });
  }
}
