import { boxAround, type Point } from '../geo/box.ts';
import { MIN_METERS_PER_DEGREE, RADIANS_PER_DEGREE } from '../geo/ellipsoid.ts';
import { stepOf } from '../geo/z-key.ts';

/** Rows of about 5 m. */
const MAX_ROW_BITS = 22;

/**
 * Files things by geohash cell, to find those within a fixed reach of a point. A cell is at least twice the reach
 * across, so four of them hold all that is near. Towards the poles, where geohash cells narrow, each row of cells
 * uses fewer bits of longitude.
 */
export class CellIndex<Cell> {
  /** What the last `findNear` found. */
  readonly found: Cell[] = [];
  readonly cells = new Map<number, Cell>();
  readonly #rows: number;
  readonly #circle: Point & { radiusMeters: number };

  /** With an infinite reach, there is one cell. */
  constructor(reachMeters: number) {
    const bits = Math.floor(Math.log2((180 * MIN_METERS_PER_DEGREE) / (2 * reachMeters)));
    this.#rows = 2 ** Math.max(0, Math.min(MAX_ROW_BITS, bits));
    this.#circle = { latitude: 0.5, longitude: 0.5, radiusMeters: reachMeters };
  }

  keyOf({ latitude, longitude }: Point): number {
    const row = stepOf(latitude, 90, this.#rows);
    return keyOf(row, stepOf(longitude, 180, this.#columnsIn(row)));
  }

  /** Finds the cells that may hold something within reach. Returns how many. */
  findNear({ latitude, longitude }: Point): number {
    this.#circle.latitude = latitude;
    this.#circle.longitude = longitude;
    const { west, south, east, north } = boxAround(this.#circle);
    const lastRow = stepOf(north, 90, this.#rows);
    let count = 0;
    for (let row = stepOf(south, 90, this.#rows); row <= lastRow; row++) {
      const columns = this.#columnsIn(row);
      const first = stepOf(west, 180, columns);
      const last = Math.min(stepOf(east, 180, columns) + (west > east ? columns : 0), first + columns - 1);
      for (let column = first; column <= last; column++) {
        const cell = this.cells.get(keyOf(row, column % columns));
        if (cell) this.found[count++] = cell;
      }
    }
    return count;
  }

  /** The largest power of two at which a cell is as wide as it is high, even at its edge nearer the pole. */
  #columnsIn(row: number): number {
    const edgeDegrees = (180 * Math.min(row, this.#rows - 1 - row)) / this.#rows;
    const most = (2 * this.#rows * Math.sin(edgeDegrees * RADIANS_PER_DEGREE)) | 1;
    return 1 << (31 - Math.clz32(most));
  }
}

/** A small integer, which a map finds quickest. Cells that share one lie far apart, and only add to the shortlist. */
function keyOf(row: number, column: number): number {
  return (Math.imul(row, 0x1e3779b1) + column) & 0x3fffffff;
}
