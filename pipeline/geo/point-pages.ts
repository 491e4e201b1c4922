import { withRoom } from './with-room.ts';

export const NONE = -1;
export const PAGE_POINTS = 32;

// A page starts with its leaf and a link to that leaf's previous page. An entry for each point follows.
const [LEAF, PREVIOUS, HEADER] = [0, 1, 2];
const [POINT, COLUMN, ROW, ENTRY_LENGTH] = [0, 1, 2, 3];
const PAGE_LENGTH = HEADER + PAGE_POINTS * ENTRY_LENGTH;

/**
 * Stores the points of a `PointTree`'s leaves, each with its column and row in the finest grid. A leaf's points lie
 * side by side in pages of one typed array, so a search reads adjacent memory. With an object for each of a million
 * points, every step would miss the processor's cache.
 *
 * An entry's place is its offset in the array. A leaf stores only the place of its last entry, or NONE if it is
 * empty.
 */
export class PointPages {
  #values: Int32Array = new Int32Array(0);
  #length = 0;
  /** The place of each point's entry, or 0 if it has none. */
  #places: Int32Array = new Int32Array(0);
  readonly #freePages: number[] = [];

  placeOf(point: number): number {
    return point < this.#places.length ? this.#places[point] || NONE : NONE;
  }

  leafAt(place: number): number {
    return this.#values[place - (place % PAGE_LENGTH) + LEAF];
  }

  pointAt(place: number): number {
    return this.#values[place + POINT];
  }

  columnAt(place: number): number {
    return this.#values[place + COLUMN];
  }

  rowAt(place: number): number {
    return this.#values[place + ROW];
  }

  /** The entry before this one in its leaf, or NONE. */
  before(place: number): number {
    return place % PAGE_LENGTH === HEADER ? this.#values[place - HEADER + PREVIOUS] : place - ENTRY_LENGTH;
  }

  set(place: number, point: number, column: number, row: number): void {
    this.#values[place + POINT] = point;
    this.#values[place + COLUMN] = column;
    this.#values[place + ROW] = row;
    this.#places = withRoom(this.#places, point + 1);
    this.#places[point] = place;
  }

  /** Makes room for an entry after a leaf's last, and returns its place. */
  extend(leaf: number, last: number): number {
    if (last !== NONE && (last + ENTRY_LENGTH) % PAGE_LENGTH !== 0) return last + ENTRY_LENGTH;
    const page = this.#freePages.pop() ?? this.#length;
    this.#length = Math.max(this.#length, page + PAGE_LENGTH);
    this.#values = withRoom(this.#values, this.#length);
    this.#values[page + LEAF] = leaf;
    this.#values[page + PREVIOUS] = last;
    return page + HEADER;
  }

  /** Removes the entry at `place` by moving the leaf's last entry there. Returns the place of the new last entry. */
  remove(place: number, last: number): number {
    const point = this.pointAt(place);
    this.set(place, this.pointAt(last), this.columnAt(last), this.rowAt(last));
    this.#places[point] = 0;
    if (last % PAGE_LENGTH === HEADER) this.#freePages.push(last - HEADER);
    return this.before(last);
  }
}
