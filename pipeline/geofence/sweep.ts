import { hashText } from '../collections/text-hash.ts';
import type { VehicleTable } from '../vehicles/vehicle-table.ts';

/** A step ends once it has dealt with this many vehicles and stays. */
export const WORK_PER_STEP = 1500;
/** Vehicles take their turns in groups, by a hash of their ids. Slots would not do, as they change at a restart. */
const GROUP_COUNT = 512;

/** How far a sweep has got. It is saved with the vehicles' rows. */
export interface SweepRecord {
  /** For each group, the version that it was last checked against; null if it is up to date. */
  sinceVersions: (number | null)[];
  nextGroup: number;
  /** When the latest of its edits was made. */
  editedAtMs: number;
}

/**
 * Goes through all of a partition's vehicles in steps, after an edit that is too much work for one. Each step depends
 * only on what is saved, so the same log gives the same steps, wherever the worker restarts.
 */
export class Sweep {
  readonly record: SweepRecord;
  readonly #vehicles: VehicleTable;
  #groups: number[][] | undefined;

  constructor(vehicles: VehicleTable, record?: SweepRecord) {
    this.#vehicles = vehicles;
    this.record = record ?? { sinceVersions: Array(GROUP_COUNT).fill(null), nextGroup: 0, editedAtMs: 0 };
  }

  get isDone(): boolean {
    return this.record.sinceVersions[this.record.nextGroup] === null;
  }

  /** Gives every group another turn. The sweep goes on from where it is, so that edits cannot starve any. */
  addEdits(sinceVersion: number, editedAtMs: number): void {
    this.record.sinceVersions = this.record.sinceVersions.map((earlier) => earlier ?? sinceVersion);
    this.record.editedAtMs = editedAtMs;
  }

  /** The version that a vehicle's group was last checked against, if it is waiting for its turn. */
  sinceVersionOf(vehicleId: string): number | undefined {
    return this.record.sinceVersions[groupOf(vehicleId)] ?? undefined;
  }

  /** Call it for a vehicle that may be new since the sweep began. */
  include(slot: number): void {
    this.#groups?.[groupOf(this.#vehicles.ids[slot])].push(slot);
  }

  /** `visit` deals with one vehicle, and tells how much work that was. */
  step(visit: (slot: number) => number): void {
    const { record } = this;
    const { ids } = this.#vehicles;
    if (!this.#groups) {
      this.#groups = Array.from({ length: GROUP_COUNT }, () => []);
      for (let slot = 0; slot < ids.length; slot++) this.#groups[groupOf(ids[slot])].push(slot);
    }
    for (let work = 0; work < WORK_PER_STEP && !this.isDone; ) {
      const group = record.nextGroup;
      // A slot may since have been freed, or given to another vehicle.
      const slots = [...new Set(this.#groups[group])].filter(
        (slot) => ids[slot] && groupOf(ids[slot]) === group,
      );
      this.#groups[group] = slots.sort((a, b) => (ids[a] < ids[b] ? -1 : 1));
      for (const slot of slots) work += visit(slot);
      record.sinceVersions[group] = null;
      record.nextGroup = (group + 1) % GROUP_COUNT;
    }
  }
}

function groupOf(vehicleId: string): number {
  return hashText(vehicleId) & (GROUP_COUNT - 1);
}
