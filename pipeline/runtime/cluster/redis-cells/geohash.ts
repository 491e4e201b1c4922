import { type Area, type Box, boxAround, growBox, isCircle } from '../../../geo/box.ts';
import { coverRanges } from '../../../geo/cover-ranges.ts';
import type { KeyRange } from '../../../geo/key-ranges.ts';

// Redis scores each member of a geo set by a geohash of 52 bits, so a cell is a range of scores. It differs from the
// usual geohash in one way: its latitudes run only as far as a web map's do.

const REDIS_LATITUDE_LIMIT = 85.05112878;
/** Times a latitude in the usual geohash's grid gives the latitude that has the same bits in Redis's. */
export const LATITUDE_SCALE = REDIS_LATITUDE_LIMIT / 90;
/** Vehicles nearer to a pole than this are kept in a set of their own, since GEOADD would refuse them. */
export const POLAR_LATITUDE = 85.05;
/** Redis stores a point at exactly 180° east, and then never finds it. This is a millimetre short of that. */
export const MAX_LONGITUDE = 179.99999999;

/** The ranges of scores that hold all of an area, short of the poles. */
export function scoreRanges(area: Area): KeyRange[] {
  // A point on the line between two cells goes to the upper one in Redis, and to the lower one in `coverRanges`.
  const { west, south, east, north } = growBox(boxOf(area), 1);
  const scaled = (latitude: number): number => Math.max(-90, Math.min(90, latitude / LATITUDE_SCALE));
  return coverRanges({ west, south: scaled(south), east, north: scaled(north) });
}

export function boxOf(area: Area): Box {
  return isCircle(area) ? boxAround(area) : area;
}
