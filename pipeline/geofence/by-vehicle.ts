import { type PositionBlock, PositionRow } from '../stream/blocks/position-block.ts';
import type { VehicleTable } from '../vehicles/vehicle-table.ts';

const NONE = -1;

/**
 * Goes through blocks one vehicle at a time, each in its order of arrival. A vehicle's positions lie close together,
 * so after the first of them its cells, fences and visits are all in the processor's cache.
 */
export class ByVehicle {
  readonly #vehicles: VehicleTable;
  readonly #position = new PositionRow();
  /** By slot: the place of the vehicle's first row, while a call lasts. */
  #firstPlaces = new Int32Array(0);

  constructor(vehicles: VehicleTable) {
    this.#vehicles = vehicles;
  }

  /**
   * `take` returns false to stop. `taken` has a flag for each row of each block: flagged rows are passed over, and
   * the others are flagged as they are taken. The rows of a vehicle that `mustWait` stay as they are. Tells whether
   * all have been taken.
   */
  forEach(
    blocks: readonly PositionBlock[],
    take: (position: PositionRow, slot: number) => boolean,
    taken: readonly Uint8Array[],
    mustWait?: (vehicleId: string) => boolean,
  ): boolean {
    const mostRows = blocks.reduce((sum, block) => sum + block.rowCount, 0);
    const [slots, blockNumbers, rows, nextPlaces] = Array.from({ length: 4 }, () => new Int32Array(mostRows));
    let place = 0;
    for (const [blockNumber, { vehicleIds }] of blocks.entries()) {
      for (let row = 0; row < vehicleIds.length; row++) {
        if (taken[blockNumber][row]) continue;
        slots[place] = this.#vehicles.slotFor(vehicleIds[row]);
        blockNumbers[place] = blockNumber;
        rows[place++] = row;
      }
    }
    const rowCount = place;
    if (this.#firstPlaces.length < this.#vehicles.capacity)
      this.#firstPlaces = new Int32Array(this.#vehicles.capacity).fill(NONE);
    const firstPlaces = this.#firstPlaces;
    for (place = rowCount - 1; place >= 0; place--) {
      nextPlaces[place] = firstPlaces[slots[place]];
      firstPlaces[slots[place]] = place;
    }
    let [goesOn, takenCount] = [true, 0];
    for (let first = 0; first < rowCount; first++) {
      const slot = slots[first];
      if (firstPlaces[slot] !== first) continue;
      firstPlaces[slot] = NONE;
      // One string for all of its rows, which later comparisons then settle at a glance.
      const vehicleId = this.#vehicles.ids[slot];
      if (!goesOn || mustWait?.(vehicleId)) continue;
      for (place = first; place !== NONE && goesOn; place = nextPlaces[place]) {
        goesOn = take(this.#position.read(blocks[blockNumbers[place]], rows[place], vehicleId), slot);
        taken[blockNumbers[place]][rows[place]] = 1;
        takenCount++;
      }
    }
    return takenCount === rowCount;
  }
}
