import { type Box, ROUNDING_DEGREES } from './box.ts';
import { metersPerDegreeEast, metersPerDegreeNorth } from './ellipsoid.ts';

/**
 * The index stores coordinates as whole units of about 7 cm, counted from the map's south-west corner. The root
 * cell is a square larger than the map. Its size is chosen so that one level of the tree has cells of 300 m, which
 * suits the fences of a town.
 */
export const UNIT_BITS = 30;
export const UNITS_PER_DEGREE = 2 ** UNIT_BITS / 720;
/** Circles use coarser coordinates, called ticks: a cell is 2^10 ticks wide. A tick is at least one unit. */
export const TICK_BITS = 10;
export const MAX_DEPTH = (UNIT_BITS - TICK_BITS) / 2;

/** A flat list in which each entry is two small integers and an item, so a lookup reads adjacent memory. */
export type Entries<T> = (number | T)[];
export const ENTRY_STRIDE = 3;
export const SLOTS = 16;

/**
 * A square of the index. It is divided into four by four slots, and once it is crowded each slot can hold a child
 * cell.
 *
 * `circles` has the entries that index-circles.ts describes. `masks` has an entry for each other shape: one bit
 * mask of the slots that lie wholly inside the shape, and one of the slots that its boundary may cross.
 */
export class IndexCell<T> {
  circles: Entries<T> | undefined = undefined;
  masks: Entries<T> | undefined = undefined;
  children: (IndexCell<T> | undefined)[] | undefined = undefined;
  /** A weighted count of the entries in a leaf that would move down if the leaf had children. */
  crowding = 0;
  /** The length of a degree east divided by that of a degree north, times 2^TICK_BITS. */
  readonly aspect: number;
  readonly depth: number;
  readonly x: number;
  readonly y: number;

  constructor(depth: number, x: number, y: number) {
    this.depth = depth;
    this.x = x;
    this.y = y;
    const latitude = Math.min(90, (y + this.size / 2) / UNITS_PER_DEGREE - 90);
    const aspect = metersPerDegreeEast(latitude) / metersPerDegreeNorth(latitude);
    this.aspect = Math.ceil(Math.max(aspect, 0.05) * 2 ** TICK_BITS) | 0;
  }

  get size(): number {
    return 1 << (UNIT_BITS - 2 * this.depth);
  }

  get isEmpty(): boolean {
    return !this.circles && !this.masks && !this.children;
  }

  /** The child in a slot, made if need be. Slots count eastward, then northward. */
  childAt(slot: number): IndexCell<T> {
    const size = this.size >> 2;
    this.children ??= new Array(SLOTS);
    this.children[slot] ??= new IndexCell(
      this.depth + 1,
      this.x + (slot & 3) * size,
      this.y + (slot >> 2) * size,
    );
    return this.children[slot];
  }

  /** A slot's square, made slightly larger so that rounding cannot put one of its points outside it. */
  slotBox(slot: number): Box {
    const size = this.size / 4 / UNITS_PER_DEGREE;
    const west = this.x / UNITS_PER_DEGREE - 180 + (slot & 3) * size;
    const south = this.y / UNITS_PER_DEGREE - 90 + (slot >> 2) * size;
    return {
      west: Math.max(-180, west - ROUNDING_DEGREES),
      south: Math.max(-90, south - ROUNDING_DEGREES),
      east: Math.min(180, west + size + ROUNDING_DEGREES),
      north: Math.min(90, south + size + ROUNDING_DEGREES),
    };
  }

  /** One bit for each slot that a box overlaps. */
  slotsUnder(box: Box): number {
    const shift = UNIT_BITS - 2 * this.depth - 2;
    const span = (from: number, to: number): number => {
      const first = Math.max(0, from >> shift);
      const last = Math.min(3, to >> shift);
      return first > last ? 0 : (2 << last) - (1 << first);
    };
    const west = unitsEast(box.west) - this.x;
    const east = unitsEast(box.east) - this.x;
    const columns =
      box.west <= box.east ? span(west, east) : span(west, unitsEast(180) - this.x) | span(-this.x, east);
    const rows = span(unitsNorth(box.south) - this.y, unitsNorth(box.north) - this.y);
    return columns * ((rows & 1) | ((rows & 2) << 3) | ((rows & 4) << 6) | ((rows & 8) << 9));
  }
}

export function unitsEast(longitude: number): number {
  return Math.min(((longitude + 180) * UNITS_PER_DEGREE) | 0, (1 << (UNIT_BITS - 1)) - 1);
}

export function unitsNorth(latitude: number): number {
  return Math.min(((latitude + 90) * UNITS_PER_DEGREE) | 0, (1 << (UNIT_BITS - 2)) - 1);
}

/** Removes an entry by moving the last one into its place. Returns undefined if the list is then empty. */
export function withoutEntry<T>(entries: Entries<T>, at: number): Entries<T> | undefined {
  const last = entries.length - ENTRY_STRIDE;
  for (let i = 0; i < ENTRY_STRIDE; i++) entries[at + i] = entries[last + i];
  entries.length = last;
  return last > 0 ? entries : undefined;
}
