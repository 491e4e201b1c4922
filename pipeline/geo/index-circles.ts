import type { Box, Circle } from './box.ts';
import { CircleShape } from './circle-shape.ts';
import { metersPerDegreeEast, metersPerDegreeNorth } from './ellipsoid.ts';
import {
  ENTRY_STRIDE,
  type Entries,
  type IndexCell,
  TICK_BITS,
  UNIT_BITS,
  UNITS_PER_DEGREE,
} from './index-cell.ts';
import type { Shape, Shaped } from './shape.ts';

/**
 * A circle's entry holds its centre and two radii, measured in its cell's ticks. A point within the inner radius is
 * certainly inside, and one beyond the outer radius is certainly outside. Only a point between the two needs the
 * exact test.
 *
 * The centre's x and y are packed into one small integer, and the two radii into another. V8 stores small integers
 * in the array itself, which saves following a pointer.
 */
const HALF_BITS = 15;
const HALF_MASK = (1 << HALF_BITS) - 1;
/** Added to a centre's coordinates, so that they stay positive when it lies west or south of the cell. */
const ORIGIN_TICKS = 1 << (HALF_BITS - 1);
/** The most that rounding the centre and the point can move them apart. */
const ROUNDING_TICKS = 3;
const MAX_FLAT_RADIUS_METERS = 50_000;
const MAX_FLAT_LATITUDE = 85;

/** A circle, with the shortest and longest length of a degree anywhere within it. */
export interface FlatCircle {
  circle: Circle;
  minEastMeters: number;
  maxEastMeters: number;
  minNorthMeters: number;
  maxNorthMeters: number;
}

/**
 * Returns undefined unless the shape is a circle that is small enough, and far enough from the poles and 180°, to
 * be treated as flat.
 */
export function flatten(shape: Shape, box: Box): FlatCircle | undefined {
  if (!(shape instanceof CircleShape) || shape.radiusMeters > MAX_FLAT_RADIUS_METERS) return undefined;
  const highest = Math.max(-box.south, box.north);
  if (box.west > box.east || highest > MAX_FLAT_LATITUDE) return undefined;
  const lowest = Math.max(0, box.south, -box.north);
  return {
    circle: shape,
    minEastMeters: metersPerDegreeEast(highest),
    maxEastMeters: metersPerDegreeEast(lowest),
    minNorthMeters: metersPerDegreeNorth(lowest),
    maxNorthMeters: metersPerDegreeNorth(highest),
  };
}

/** Adds the circle's entry if the circle itself, and not just its box, reaches the cell. Returns whether it did. */
export function addCircle<T>(cell: IndexCell<T>, flat: FlatCircle, item: T): boolean {
  const { latitude, longitude, radiusMeters } = flat.circle;
  const ticksPerUnit = (1 << TICK_BITS) / cell.size;
  const aspect = cell.aspect / (1 << TICK_BITS);
  const x = Math.round(((longitude + 180) * UNITS_PER_DEGREE - cell.x) * ticksPerUnit * aspect);
  const y = Math.round(((latitude + 90) * UNITS_PER_DEGREE - cell.y) * ticksPerUnit);
  const reach = radiusMeters * UNITS_PER_DEGREE * ticksPerUnit;
  const inner =
    Math.floor(reach / Math.max(flat.maxNorthMeters, flat.maxEastMeters / aspect)) - ROUNDING_TICKS;
  const outer =
    Math.ceil(reach / Math.min(flat.minNorthMeters, flat.minEastMeters / aspect)) + ROUNDING_TICKS;

  const dx = Math.max(0, -x, x - cell.aspect);
  const dy = Math.max(0, -y, y - (1 << TICK_BITS));
  if (dx * dx + dy * dy > outer * outer) return false;
  const center = ((x + ORIGIN_TICKS) << HALF_BITS) | (y + ORIGIN_TICKS);
  const radii = (Math.max(0, inner) << HALF_BITS) | outer;
  if (cell.circles) cell.circles.push(center, radii, item);
  else cell.circles = [center, radii, item];
  return true;
}

/** Writes the cell's circles that hold the point to `found`, from `start` on. Returns the new count. */
export function findCircles<T extends Shaped>(
  cell: IndexCell<T>,
  x: number,
  y: number,
  latitude: number,
  longitude: number,
  found: T[],
  start: number,
): number {
  const entries = cell.circles as Entries<T>;
  const shift = UNIT_BITS - TICK_BITS - 2 * cell.depth;
  const tickX = ((((x - cell.x) >> shift) * cell.aspect) >> TICK_BITS) + ORIGIN_TICKS;
  const tickY = ((y - cell.y) >> shift) + ORIGIN_TICKS;
  let count = start;
  for (let at = 0; at < entries.length; at += ENTRY_STRIDE) {
    const center = entries[at] as number;
    const radii = entries[at + 1] as number;
    const dx = (center >> HALF_BITS) - tickX;
    const dy = (center & HALF_MASK) - tickY;
    const squared = (Math.imul(dx, dx) + Math.imul(dy, dy)) | 0;
    const outer = radii & HALF_MASK;
    if (squared > Math.imul(outer, outer)) continue;
    const inner = radii >> HALF_BITS;
    const item = entries[at + 2] as T;
    if (squared < Math.imul(inner, inner) || item.shape.contains(latitude, longitude)) found[count++] = item;
  }
  return count;
}
