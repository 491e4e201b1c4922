import ngeohash from 'ngeohash';
import { checkInteger, checkPoint, refusal } from './arguments.ts';
import { type Area, type Box, boxCenter, type Point } from './box.ts';
import { Grid, type GridCell } from './grid.ts';
import type { Shape } from './shape.ts';

const MAX_PRECISION = 12;
const GEOHASH = /^[0-9b-hjkmnp-z]{1,12}$/i;

/** The geohash of a point, `precision` characters long. */
export function cellOf(latitude: number, longitude: number, precision: number): string {
  checkPoint(latitude, longitude);
  checkInteger('precision', precision, 1, MAX_PRECISION);
  return ngeohash.encode(latitude, longitude, precision);
}

export function cellBox(geohash: string): Box {
  if (typeof geohash !== 'string' || !GEOHASH.test(geohash)) {
    throw refusal('geohash', `1 to ${MAX_PRECISION} digits and letters other than a, i, l and o`, geohash);
  }
  const [south, west, north, east] = ngeohash.decode_bbox(geohash);
  return { west, south, east, north };
}

export function cellCenter(geohash: string): Point {
  return boxCenter(cellBox(geohash));
}

/** The cell itself, then those around it: nine in all, or six in a polar row. */
export function cellNeighborhood(geohash: string): string[] {
  const { grid, cell } = locate(geohash);
  return nameCells(grid, grid.neighborhood(cell), geohash.length);
}

/** The cells exactly `steps` cells away, where a diagonal is one step. Rings wrap at 180° and stop at the poles. */
export function cellRing(geohash: string, steps: number): string[] {
  const { grid, cell } = locate(geohash);
  return nameCells(grid, grid.ring(cell, steps), geohash.length);
}

/** Yields the rings around a cell, starting with the cell itself, until every cell of that precision is given. */
export function* cellRings(geohash: string): Generator<string[], void> {
  const { grid, cell } = locate(geohash);
  for (const ring of grid.rings(cell)) yield nameCells(grid, ring, geohash.length);
}

/** The sorted cells that a circle, box or shape touches. More than `maxCells` (100,000) is an error. */
export function cellsTouching(region: Area | Shape, precision: number, maxCells?: number): string[] {
  const grid = gridOf(precision);
  return nameCells(grid, grid.cellsTouching(region, maxCells), precision).sort();
}

/** Each character of a geohash holds five bits. If the total is odd, longitude gets the extra bit. */
function gridOf(precision: number): Grid {
  checkInteger('precision', precision, 1, MAX_PRECISION);
  return new Grid(2 ** Math.ceil(precision * 2.5), 2 ** Math.floor(precision * 2.5));
}

function locate(geohash: string): { grid: Grid; cell: GridCell } {
  const { latitude, longitude } = cellCenter(geohash);
  const grid = gridOf(geohash.length);
  return { grid, cell: grid.cellOf(latitude, longitude) };
}

function nameCells(grid: Grid, cells: GridCell[], precision: number): string[] {
  return cells.map((cell) => {
    const { latitude, longitude } = grid.cellCenter(cell);
    return cellOf(latitude, longitude, precision);
  });
}
