import { sortByKey } from '../collections/radix-sort.ts';
import { withRoom } from '../geo/with-room.ts';
import { shortZKey } from '../geo/z-key.ts';
import type { PositionBlock } from '../stream/blocks/position-block.ts';
import { LEFT_OUT, RowSorter } from '../stream/blocks/row-sorter.ts';
import type { VehicleTable } from '../vehicles/vehicle-table.ts';

/** Fewer vehicles than this are not worth sorting. */
const MIN_SORTED_VEHICLES = 1024;

/** The engines of a thread take turns, so they can share it. */
const sorter = new RowSorter();

/** Takes some of the rows from `start` to before `end`, which are one vehicle's, and gives the first that it left. */
type TakeRun = (slot: number, positions: PositionBlock, start: number, end: number) => number;

/**
 * Goes through blocks one vehicle at a time, each in its order of arrival, and through many vehicles by geohash. A
 * position then mostly needs the same cells and fences as the one before, which are still in the processor's cache.
 */
export class ByVehicle {
  readonly #vehicles: VehicleTable;
  /** By slot: first how many rows the vehicle has, and then the place for its next. All are 0 between calls. */
  #counts: Int32Array = new Int32Array(0);

  constructor(vehicles: VehicleTable) {
    this.#vehicles = vehicles;
  }

  /**
   * `taken` has a flag for each row of each block: flagged rows are passed over, and the others are flagged as they are
   * taken. Tells whether all have been taken.
   */
  forEach(blocks: readonly PositionBlock[], taken: readonly Uint8Array[], takeRun: TakeRun): boolean {
    // For each row of each block in turn, this holds first its vehicle's slot, and then its place among the sorted rows.
    const places = new Int32Array(blocks.reduce((sum, block) => sum + block.rowCount, 0));
    const found: Found = { slots: [], keys: [], rowCount: 0 };
    eachPart(places, blocks, (part, number) => this.#count(blocks[number], taken[number], part, found));
    const slots = inOrder(found);
    const { ends, vehicleIds } = this.#place(slots, places, found.rowCount);
    const positions = sorter.sort(blocks, places, vehicleIds);
    const isLeft = new Uint8Array(found.rowCount);
    for (let run = 0, start = 0; run < slots.length; start = ends[run++]) {
      const firstLeft = takeRun(slots[run], positions, start, ends[run]);
      if (firstLeft < ends[run]) isLeft.fill(1, firstLeft, ends[run]);
    }
    eachPart(places, blocks, (part, number) => flagTaken(taken[number], part, isLeft));
    return !isLeft.includes(1);
  }

  #count({ vehicleIds, columns }: PositionBlock, taken: Uint8Array, slots: Int32Array, found: Found): void {
    this.#counts = withRoom(this.#counts, this.#vehicles.capacity + slots.length);
    for (let row = 0; row < slots.length; row++) {
      const slot = taken[row] ? LEFT_OUT : this.#vehicles.slotFor(vehicleIds[row]);
      slots[row] = slot;
      if (slot === LEFT_OUT) continue;
      found.rowCount++;
      if (this.#counts[slot]++ > 0) continue;
      found.slots.push(slot);
      found.keys.push(shortZKey(columns.latitude[row], columns.longitude[row]));
    }
  }

  #place(
    slots: Uint32Array,
    places: Int32Array,
    rowCount: number,
  ): { ends: Uint32Array; vehicleIds: string[] } {
    const counts = this.#counts;
    const ends = new Uint32Array(slots.length);
    const vehicleIds = new Array<string>(rowCount);
    for (let run = 0, place = 0; run < slots.length; run++) {
      const slot = slots[run];
      ends[run] = place + counts[slot];
      counts[slot] = place;
      // One string for all of its rows, which later comparisons then settle at a glance.
      while (place < ends[run]) vehicleIds[place++] = this.#vehicles.ids[slot];
    }
    for (let at = 0; at < places.length; at++) if (places[at] !== LEFT_OUT) places[at] = counts[places[at]]++;
    for (let run = 0; run < slots.length; run++) counts[slots[run]] = 0;
    return { ends, vehicleIds };
  }
}

/** The vehicles that have rows, in their order of arrival, and the geohash of each one's first position. */
interface Found {
  slots: number[];
  keys: number[];
  rowCount: number;
}

function inOrder({ slots, keys }: Found): Uint32Array {
  const numbers = new Uint32Array(slots);
  return slots.length < MIN_SORTED_VEHICLES ? numbers : sortByKey(new Uint32Array(keys), numbers)[1];
}

function eachPart(
  places: Int32Array,
  blocks: readonly PositionBlock[],
  take: (part: Int32Array, blockNumber: number) => void,
): void {
  for (let number = 0, start = 0; number < blocks.length; start += blocks[number++].rowCount)
    take(places.subarray(start, start + blocks[number].rowCount), number);
}

function flagTaken(taken: Uint8Array, places: Int32Array, isLeft: Uint8Array): void {
  for (let row = 0; row < places.length; row++)
    if (places[row] !== LEFT_OUT) taken[row] = 1 - isLeft[places[row]];
}
