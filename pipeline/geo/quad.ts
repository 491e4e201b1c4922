import { type Box, boxCenter } from './box.ts';
import type { KeyRange } from './key-ranges.ts';
import { BITS_PER_AXIS, zKey } from './z-key.ts';

/** A geohash cell of `2 * level` bits. Level 0 is the world, and each level divides the cells above in four. */
export interface Quad {
  readonly level: number;
  readonly column: number;
  readonly row: number;
}

export const WORLD: Quad = { level: 0, column: 0, row: 0 };

/** In key order: south-west, north-west, south-east, north-east. */
export function quartersOf({ level, column, row }: Quad): Quad[] {
  return [0, 1, 2, 3].map((quarter) => ({
    level: level + 1,
    column: 2 * column + (quarter >> 1),
    row: 2 * row + (quarter & 1),
  }));
}

/** The index in `quartersOf` of a point's quarter. A point on a dividing line goes south or west, as in `zKey`. */
export function quarterAt({ level, column, row }: Quad, latitude: number, longitude: number): number {
  const height = 180 / (1 << level);
  return (
    (longitude > (2 * column + 1) * height - 180 ? 2 : 0) + (latitude > (row + 0.5) * height - 90 ? 1 : 0)
  );
}

export function quadBox({ level, column, row }: Quad): Box {
  const height = 180 / (1 << level);
  const west = 2 * column * height - 180;
  const south = row * height - 90;
  return { west, south, east: west + 2 * height, north: south + height };
}

export function quadKeys(quad: Quad): KeyRange {
  const { latitude, longitude } = boxCenter(quadBox(quad));
  const keys = 4 ** (BITS_PER_AXIS - quad.level);
  const from = Math.floor(zKey(latitude, longitude) / keys) * keys;
  return { from, to: from + keys - 1 };
}
