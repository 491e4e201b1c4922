import { type Box, boxesOverlap } from './box.ts';
import { type Quad, quadBox, quarterAt, quartersOf, WORLD } from './quad.ts';
import type { Ranking } from './ranking.ts';
import { BITS_PER_AXIS } from './z-key.ts';

const SPLIT_ABOVE = 48;
const JOIN_AT = 16;

/** Points are known by their numbers, which count up from 0. */
export interface Points {
  latitude(point: number): number;
  longitude(point: number): number;
}

/** The part of a `Ranking` that steers a search. */
export type Bounds = Pick<Ranking<unknown>, 'leastMeters' | 'reachMeters'>;

class Cell implements Quad {
  readonly level: number;
  readonly column: number;
  readonly row: number;
  readonly parent: Cell | undefined;
  count = 0;
  quarters: Cell[] | undefined;
  /** Empty if it has quarters. */
  points: number[] = [];

  constructor({ level, column, row }: Quad, parent?: Cell) {
    this.level = level;
    this.column = column;
    this.row = row;
    this.parent = parent;
  }
}

/** Moving points in geohash cells, which split where they are crowded and join where they are not. */
export class PointTree {
  readonly #root = new Cell(WORLD);
  readonly #points: Points;
  readonly #leaves: (Cell | undefined)[] = [];
  /** Each point's index in its leaf, since a depot may hold thousands at one spot. */
  #places = new Int32Array(16);

  constructor(points: Points) {
    this.#points = points;
  }

  /** Adds a point, or follows it to where it is now. Every point that moved needs this before a search. */
  file(point: number): void {
    const latitude = this.#points.latitude(point);
    const longitude = this.#points.longitude(point);
    if (point >= this.#leaves.length) this.#makeRoom(point);
    const old = this.#leaves[point];
    let cell = old ?? this.#root;
    while (cell.parent && !holds(cell, latitude, longitude)) cell = cell.parent;
    while (cell.quarters) cell = cell.quarters[quarterAt(cell, latitude, longitude)];
    if (cell === old) return;

    if (old) this.#takeOut(point, old);
    this.#putIn(point, cell);
    for (let above = cell.parent; above; above = above.parent) above.count++;
    this.#splitIfCrowded(cell);
    if (old) this.#joinIfSparse(old.parent);
  }

  remove(point: number): void {
    const leaf = this.#leaves[point];
    if (!leaf) return;
    this.#takeOut(point, leaf);
    this.#joinIfSparse(leaf.parent);
  }

  /** Visits the leaves that are in reach, near ones first. Stops, and returns false, once `visit` does. */
  walkOutward(bounds: Bounds, visit: (points: readonly number[]) => boolean): boolean {
    return walkOutward(this.#root, bounds, visit);
  }

  /** The points of the leaves that touch the box, or undefined if they are more than `limit`. */
  around(box: Box, limit: number): number[] | undefined {
    const found: number[] = [];
    const cells = [this.#root];
    for (let cell = cells.pop(); cell; cell = cells.pop()) {
      if (cell.count === 0 || !boxesOverlap(box, quadBox(cell))) continue;
      if (found.length + cell.points.length > limit) return undefined;
      if (cell.quarters) cells.push(...cell.quarters);
      for (const point of cell.points) found.push(point);
    }
    return found;
  }

  #makeRoom(point: number): void {
    while (this.#leaves.length <= point) this.#leaves.push(undefined);
    if (point < this.#places.length) return;
    const places = new Int32Array(2 * point);
    places.set(this.#places);
    this.#places = places;
  }

  #putIn(point: number, leaf: Cell): void {
    this.#leaves[point] = leaf;
    this.#places[point] = leaf.points.length;
    leaf.count = leaf.points.push(point);
  }

  #takeOut(point: number, leaf: Cell): void {
    const last = leaf.points.pop() as number;
    if (last !== point) {
      leaf.points[this.#places[point]] = last;
      this.#places[last] = this.#places[point];
    }
    this.#leaves[point] = undefined;
    for (let cell: Cell | undefined = leaf; cell; cell = cell.parent) cell.count--;
  }

  #splitIfCrowded(leaf: Cell): void {
    if (leaf.count <= SPLIT_ABOVE || leaf.level === BITS_PER_AXIS) return;
    const quarters = quartersOf(leaf).map((quad) => new Cell(quad, leaf));
    for (const point of leaf.points) {
      const quarter = quarterAt(leaf, this.#points.latitude(point), this.#points.longitude(point));
      this.#putIn(point, quarters[quarter]);
    }
    leaf.quarters = quarters;
    leaf.points = [];
    for (const quarter of quarters) this.#splitIfCrowded(quarter);
  }

  #joinIfSparse(cell: Cell | undefined): void {
    if (!cell?.quarters || cell.count > JOIN_AT) return;
    for (const point of pointsUnder(cell)) this.#putIn(point, cell);
    cell.quarters = undefined;
    this.#joinIfSparse(cell.parent);
  }
}

function walkOutward(cell: Cell, bounds: Bounds, visit: (points: readonly number[]) => boolean): boolean {
  const { quarters } = cell;
  if (!quarters) return visit(cell.points);
  const least = [
    leastMeters(quarters[0], bounds),
    leastMeters(quarters[1], bounds),
    leastMeters(quarters[2], bounds),
    leastMeters(quarters[3], bounds),
  ];
  for (;;) {
    let next = 0;
    for (let quarter = 1; quarter < 4; quarter++) if (least[quarter] < least[next]) next = quarter;
    if (least[next] === Infinity || least[next] > bounds.reachMeters) return true;
    least[next] = Infinity;
    if (!walkOutward(quarters[next], bounds, visit)) return false;
  }
}

function leastMeters(cell: Cell, bounds: Bounds): number {
  return cell.count === 0 ? Infinity : bounds.leastMeters(cell);
}

function holds(cell: Cell, latitude: number, longitude: number): boolean {
  const { west, south, east, north } = quadBox(cell);
  return latitude >= south && latitude <= north && longitude >= west && longitude <= east;
}

function pointsUnder(cell: Cell): number[] {
  return cell.quarters ? cell.quarters.flatMap(pointsUnder) : cell.points;
}
