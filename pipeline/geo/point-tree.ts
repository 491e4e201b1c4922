import FlatQueue from 'flatqueue';
import { type Box, boxesOverlap, type Point } from './box.ts';
import { NONE, PAGE_POINTS, PointPages } from './point-pages.ts';
import { type Quad, quadBox, quartersOf } from './quad.ts';
import type { Ranking } from './ranking.ts';
import { withRoom } from './with-room.ts';
import { BITS_PER_AXIS, STEPS, stepOf } from './z-key.ts';

const SPLIT_ABOVE = PAGE_POINTS;
const JOIN_AT = 12;
/** No point is further than this from the middle of its cell in the finest grid. */
const STEP_REACH_METERS = 0.34;

// A cell is these integers in `#cells`, and is identified by their offset. Its four quarters are adjacent.
const [COUNT, QUARTERS, LAST_PLACE, PARENT, LEVEL, COLUMN, ROW, CELL_LENGTH] = [0, 1, 2, 3, 4, 5, 6, 7];
const ROOT = 0;

/** The part of a `Ranking` that steers a search. */
export type Bounds = Omit<Ranking<unknown>, 'best' | 'offer'>;

/**
 * A quadtree of moving points, whose nodes are geohash cells. A crowded cell splits into four quarters, and sparse
 * quarters are joined again. The caller identifies points by numbers that count up from 0.
 */
export class PointTree {
  #cells: Int32Array = Int32Array.of(0, NONE, NONE, NONE, 0, 0, 0);
  #length = CELL_LENGTH;
  readonly #freeQuarters: number[] = [];
  readonly #pages = new PointPages();
  readonly #queue = new FlatQueue<number>();
  readonly #quad = { level: 0, column: 0, row: 0 };

  /** Adds a point, or moves it if it is already in the tree. */
  file(point: number, latitude: number, longitude: number): void {
    const column = stepOf(longitude, 180, STEPS);
    const row = stepOf(latitude, 90, STEPS);
    const place = this.#pages.placeOf(point);
    if (place !== NONE && this.#holds(this.#pages.leafAt(place), column, row)) {
      this.#pages.set(place, point, column, row);
    } else {
      this.remove(point);
      this.#add(ROOT, point, column, row);
    }
  }

  remove(point: number): void {
    const place = this.#pages.placeOf(point);
    if (place === NONE) return;
    const cells = this.#cells;
    const leaf = this.#pages.leafAt(place);
    cells[leaf + LAST_PLACE] = this.#pages.remove(place, cells[leaf + LAST_PLACE]);
    for (let cell = leaf; cell !== NONE; cell = cells[cell + PARENT]) cells[cell + COUNT]--;
    this.#joinIfSparse(cells[leaf + PARENT]);
  }

  /**
   * Visits the points that may be within `bounds.reachMeters`, one leaf at a time, nearest leaf first. Stops and
   * returns false if that would take more than `maxPoints` points.
   */
  walkOutward(bounds: Bounds, visit: (points: readonly number[]) => void, maxPoints = Infinity): boolean {
    const cells = this.#cells;
    const queue = this.#queue;
    queue.clear();
    // Start at the leaf that holds the centre, because most searches never need the cells far above it.
    const home = this.#leafAt(bounds);
    queue.push(home, 0);
    this.#queueBeyond(home, bounds);
    for (let looks = 0; queue.length > 0 && queue.values[0] <= bounds.reachMeters; ) {
      const cell = queue.pop() as number;
      if (cell < 0) {
        const parent = cells[~cell + PARENT];
        this.#queueQuarters(parent, bounds, ~cell);
        this.#queueBeyond(parent, bounds);
      } else if (cells[cell + QUARTERS] !== NONE) this.#queueQuarters(cell, bounds, NONE);
      else {
        looks += cells[cell + COUNT];
        if (looks > maxPoints) return false;
        visit(this.#pointsInReach(cell, bounds));
      }
    }
    return true;
  }

  /** The points of the leaves that touch the box, or undefined if they are more than `limit`. */
  around(box: Box, limit: number): number[] | undefined {
    const cells = this.#cells;
    const found: number[] = [];
    const waiting = [ROOT];
    for (let cell = waiting.pop(); cell !== undefined; cell = waiting.pop()) {
      if (cells[cell + COUNT] === 0 || !boxesOverlap(box, quadBox(this.#quadOf(cell)))) continue;
      if (cells[cell + QUARTERS] !== NONE) waiting.push(...this.#quartersOf(cell));
      else if (found.length + cells[cell + COUNT] > limit) return undefined;
      for (let place = cells[cell + LAST_PLACE]; place !== NONE; place = this.#pages.before(place))
        found.push(this.#pages.pointAt(place));
    }
    return found;
  }

  #leafAt({ latitude, longitude }: Point): number {
    const column = stepOf(longitude, 180, STEPS);
    const row = stepOf(latitude, 90, STEPS);
    let cell = ROOT;
    while (this.#cells[cell + QUARTERS] !== NONE) cell = this.#quarterAt(cell, column, row);
    return cell;
  }

  #quarterAt(cell: number, column: number, row: number): number {
    const shift = BITS_PER_AXIS - 1 - this.#cells[cell + LEVEL];
    return this.#cells[cell + QUARTERS] + (2 * ((column >> shift) & 1) + ((row >> shift) & 1)) * CELL_LENGTH;
  }

  /** Queues everything outside a cell as one entry, written as the bitwise complement `~cell`. */
  #queueBeyond(cell: number, bounds: Bounds): void {
    if (cell !== ROOT) this.#queue.push(~cell, bounds.leastMetersBeyond(this.#quadOf(cell)));
  }

  #queueQuarters(cell: number, bounds: Bounds, except: number): void {
    const first = this.#cells[cell + QUARTERS];
    for (let quarter = first; quarter < first + 4 * CELL_LENGTH; quarter += CELL_LENGTH) {
      if (quarter === except || this.#cells[quarter + COUNT] === 0) continue;
      const least = bounds.leastMeters(this.#quadOf(quarter));
      if (least < Infinity && least <= bounds.reachMeters) this.#queue.push(quarter, least);
    }
  }

  #pointsInReach(leaf: number, bounds: Bounds): number[] {
    const points: number[] = [];
    const pages = this.#pages;
    for (let place = this.#cells[leaf + LAST_PLACE]; place !== NONE; place = pages.before(place)) {
      const latitude = (pages.rowAt(place) + 0.5) * (180 / STEPS) - 90;
      const longitude = (pages.columnAt(place) + 0.5) * (360 / STEPS) - 180;
      const least = bounds.leastMetersTo(latitude, longitude) - STEP_REACH_METERS;
      if (least < Infinity && least <= bounds.reachMeters) points.push(pages.pointAt(place));
    }
    return points;
  }

  /** Adds a point to the right leaf under `top`, and counts it in `top` and each cell on the way down. */
  #add(top: number, point: number, column: number, row: number): void {
    const cells = this.#cells;
    let cell = top;
    while (cells[cell + QUARTERS] !== NONE) {
      cells[cell + COUNT]++;
      cell = this.#quarterAt(cell, column, row);
    }
    cells[cell + LAST_PLACE] = this.#pages.extend(cell, cells[cell + LAST_PLACE]);
    this.#pages.set(cells[cell + LAST_PLACE], point, column, row);
    if (++cells[cell + COUNT] > SPLIT_ABOVE && cells[cell + LEVEL] < BITS_PER_AXIS) this.#split(cell);
  }

  #split(leaf: number): void {
    const first = this.#freeQuarters.pop() ?? this.#length;
    this.#length = Math.max(this.#length, first + 4 * CELL_LENGTH);
    this.#cells = withRoom(this.#cells, this.#length);
    for (const [index, { level, column, row }] of quartersOf(this.#quadOf(leaf)).entries())
      this.#cells.set([0, NONE, NONE, leaf, level, column, row], first + index * CELL_LENGTH);
    this.#cells[leaf + QUARTERS] = first;
    this.#cells[leaf + COUNT] = 0;
    this.#movePoints(leaf, leaf);
  }

  /** Cells are joined as soon as they are sparse, so the quarters of a sparse cell are always leaves. */
  #joinIfSparse(cell: number): void {
    if (cell === NONE || this.#cells[cell + COUNT] > JOIN_AT) return;
    const quarters = this.#quartersOf(cell);
    this.#cells[cell + QUARTERS] = NONE;
    this.#cells[cell + COUNT] = 0;
    for (const quarter of quarters) this.#movePoints(quarter, cell);
    this.#freeQuarters.push(quarters[0]);
    this.#joinIfSparse(this.#cells[cell + PARENT]);
  }

  #movePoints(from: number, to: number): void {
    const pages = this.#pages;
    for (let last = this.#cells[from + LAST_PLACE]; last !== NONE; last = this.#cells[from + LAST_PLACE]) {
      const [point, column, row] = [pages.pointAt(last), pages.columnAt(last), pages.rowAt(last)];
      this.#cells[from + LAST_PLACE] = pages.remove(last, last);
      this.#add(to, point, column, row);
    }
  }

  #holds(cell: number, column: number, row: number): boolean {
    const shift = BITS_PER_AXIS - this.#cells[cell + LEVEL];
    return column >> shift === this.#cells[cell + COLUMN] && row >> shift === this.#cells[cell + ROW];
  }

  #quartersOf(cell: number): number[] {
    return [0, 1, 2, 3].map((index) => this.#cells[cell + QUARTERS] + index * CELL_LENGTH);
  }

  /** Reuses one object to avoid allocation, so the result is valid only until the next call. */
  #quadOf(cell: number): Quad {
    const quad = this.#quad;
    quad.level = this.#cells[cell + LEVEL];
    quad.column = this.#cells[cell + COLUMN];
    quad.row = this.#cells[cell + ROW];
    return quad;
  }
}
