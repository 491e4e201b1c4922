import ngeohash from 'ngeohash';
import { checkInteger, checkPoint, refusal } from './arguments.ts';
import type { Box } from './box.ts';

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
