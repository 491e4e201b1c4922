import { withRoom } from './with-room.ts';

export const NONE = -1;
export const PAGE_POINTS = 32;

// A page is its leaf and the leaf's page before it, and then an entry for each point.
const [LEAF, PREVIOUS, HEADER] = [0, 1, 2];
const [POINT, COLUMN, ROW, ENTRY_LENGTH] = [0, 1, 2, 3];
const PAGE_LENGTH = HEADER + PAGE_POINTS * ENTRY_LENGTH;

/**
 * The points of a tree's leaves, each with its column and row in the finest grid. A leaf's points lie side by side,
 * so a search reads a few runs of memory, where a million points in objects would miss the cache at every step.
 * An entry is known by its place. A leaf needs only the place of its last, which is NONE when it is empty.
 */
export class PointPages {
  #values: Int32Array = new Int32Array(0);
  #length = 0;
  /** By point; 0 if it has none. */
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

  /** Moves a leaf's last entry into the place of another, and returns the new last. */
  remove(place: number, last: number): number {
    const point = this.pointAt(place);
    this.set(place, this.pointAt(last), this.columnAt(last), this.rowAt(last));
    this.#places[point] = 0;
    if (last % PAGE_LENGTH === HEADER) this.#freePages.push(last - HEADER);
    return this.before(last);
  }
}
