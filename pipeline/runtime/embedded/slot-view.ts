import type { SearchedVehicle } from '../../vehicles/last-position.ts';
import { COLUMN } from '../../vehicles/vehicle.ts';
import type { VehicleTable } from '../../vehicles/vehicle-table.ts';

/** Shows a row to a search's test without copying it, so that only the fields that the test asks for are read. */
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
    const isExpired = this.#table.numberAt(this.#slot, COLUMN.isExpired) === 1;
    return isExpired ? Number.NaN : this.#table.numberAt(this.#slot, COLUMN.latitude);
  }

  get longitude(): number {
    return this.#table.numberAt(this.#slot, COLUMN.longitude);
  }

  get timeMs(): number {
    return this.#table.numberAt(this.#slot, COLUMN.timeMs);
  }

  get receivedAtMs(): number {
    return this.#table.numberAt(this.#slot, COLUMN.receivedAtMs);
  }

  get attributes(): SearchedVehicle['attributes'] {
    return this.#table.attributesAt(this.#slot)?.values;
  }

  get owner(): string {
    return this.#table.ownerAt(this.#slot);
  }
}
