import type { SearchedVehicle } from '../../../vehicles/last-position.ts';
import type { VehicleTable } from './table.ts';

/** Shows a slot to a filter without copying it: among a million vehicles, each field read misses the cache. */
export class SlotView implements SearchedVehicle {
  readonly #table: VehicleTable;
  #slot = 0;

  constructor(table: VehicleTable) {
    this.#table = table;
  }

  of(slot: number): this {
    this.#slot = slot;
    return this;
  }

  get vehicleId(): string {
    return this.#table.ids[this.#slot];
  }

  get latitude(): number {
    return this.#table.latitude(this.#slot);
  }

  get longitude(): number {
    return this.#table.longitude(this.#slot);
  }

  get timeMs(): number {
    return this.#table.timeMs(this.#slot);
  }

  get receivedAtMs(): number {
    return this.#table.receivedAtMs(this.#slot);
  }

  get attributes(): SearchedVehicle['attributes'] {
    return this.#table.gathered[this.#slot]?.values;
  }
}
