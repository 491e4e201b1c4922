import { type Box, boxContains, type Point } from '../geo/box.ts';
import { MIN_METERS_PER_DEGREE, RADIANS_PER_DEGREE } from '../geo/ellipsoid.ts';
import { stepOf } from '../geo/z-key.ts';

/** Rows of about 5 m. */
const MAX_ROW_BITS = 22;
const NONE = -1;
/** A slot's numbers lie side by side, so that going through a cell reads little memory. */
const [LATITUDE, LONGITUDE, CELL, NEXT, WIDTH] = [0, 1, 2, 3, 4];

/**
 * Files things by geohash cell, to find those within a fixed reach of a point. A cell is at least twice the reach
 * across, so four of them hold all that is near. Towards the poles, where geohash cells narrow, each row of cells
 * uses fewer bits of longitude.
 */
export class CellIndex<Item> {
  /** What the last `findIn` found. */
  readonly found: Item[] = [];
  readonly #rows: number;
  readonly #items: (Item | undefined)[] = [];
  readonly #free: number[] = [];
  #slots = new Float64Array(WIDTH);
  /** A hash table of cells. It holds the first slot of each chain. */
  #firsts = new Int32Array(2).fill(NONE);

  /** With an infinite reach, there is one cell. */
  constructor(reachMeters: number) {
    const bits = Math.floor(Math.log2((180 * MIN_METERS_PER_DEGREE) / (2 * reachMeters)));
    this.#rows = 2 ** Math.max(0, Math.min(MAX_ROW_BITS, bits));
  }

  /** Returns the item's slot. */
  add(item: Item, place: Point): number {
    const slot = this.#free.pop() ?? this.#items.length;
    if (slot * WIDTH === this.#slots.length) this.#grow();
    this.#items[slot] = item;
    this.#link(slot, this.#cellOf(place));
    this.move(slot, place);
    return slot;
  }

  move(slot: number, place: Point): void {
    const cell = this.#cellOf(place);
    this.#slots[slot * WIDTH + LATITUDE] = place.latitude;
    this.#slots[slot * WIDTH + LONGITUDE] = place.longitude;
    if (cell === this.#slots[slot * WIDTH + CELL]) return;
    this.#unlink(slot);
    this.#link(slot, cell);
  }

  remove(slot: number): void {
    this.#unlink(slot);
    this.#items[slot] = undefined;
    this.#free.push(slot);
  }

  /** Finds the items in a box that is about twice the reach across. Returns how many. */
  findIn(box: Box): number {
    if (this.#items.length === this.#free.length) return 0;
    const [slots, firsts] = [this.#slots, this.#firsts];
    const lastRow = stepOf(box.north, 90, this.#rows);
    let count = 0;
    for (let row = stepOf(box.south, 90, this.#rows); row <= lastRow; row++) {
      const columns = this.#columnsIn(row);
      const first = stepOf(box.west, 180, columns);
      const last = Math.min(
        stepOf(box.east, 180, columns) + (box.west > box.east ? columns : 0),
        first + columns - 1,
      );
      for (let column = first; column <= last; column++) {
        const cell = hashOf(row, column & (columns - 1));
        for (
          let slot = firsts[cell & (firsts.length - 1)];
          slot !== NONE;
          slot = slots[slot * WIDTH + NEXT] | 0
        ) {
          const at = slot * WIDTH;
          if (slots[at + CELL] === cell && boxContains(box, slots[at + LATITUDE], slots[at + LONGITUDE]))
            this.found[count++] = this.#items[slot] as Item;
        }
      }
    }
    return count;
  }

  #cellOf({ latitude, longitude }: Point): number {
    const row = stepOf(latitude, 90, this.#rows);
    return hashOf(row, stepOf(longitude, 180, this.#columnsIn(row)));
  }

  /** The largest power of two at which a cell is as wide as it is high, even at its edge nearer the pole. */
  #columnsIn(row: number): number {
    const edgeDegrees = (180 * Math.min(row, this.#rows - 1 - row)) / this.#rows;
    const most = (2 * this.#rows * Math.sin(edgeDegrees * RADIANS_PER_DEGREE)) | 1;
    return 1 << (31 - Math.clz32(most));
  }

  #link(slot: number, cell: number): void {
    const chain = cell & (this.#firsts.length - 1);
    this.#slots[slot * WIDTH + CELL] = cell;
    this.#slots[slot * WIDTH + NEXT] = this.#firsts[chain];
    this.#firsts[chain] = slot;
  }

  #unlink(slot: number): void {
    const slots = this.#slots;
    const chain = slots[slot * WIDTH + CELL] & (this.#firsts.length - 1);
    let before = this.#firsts[chain];
    if (before === slot) {
      this.#firsts[chain] = slots[slot * WIDTH + NEXT];
      return;
    }
    while (slots[before * WIDTH + NEXT] !== slot) before = slots[before * WIDTH + NEXT] | 0;
    slots[before * WIDTH + NEXT] = slots[slot * WIDTH + NEXT];
  }

  /** Every slot is in use when this is called. */
  #grow(): void {
    const full = this.#slots;
    this.#slots = new Float64Array(2 * full.length);
    this.#slots.set(full);
    this.#firsts = new Int32Array(2 * this.#firsts.length).fill(NONE);
    for (const slot of this.#items.keys()) this.#link(slot, full[slot * WIDTH + CELL]);
  }
}

/** Cells that share a hash lie far apart, so the box tells their items apart. */
function hashOf(row: number, column: number): number {
  return (Math.imul(row, 0x1e3779b1) + column) & 0x3fffffff;
}
