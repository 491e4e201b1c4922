export const BITS_PER_AXIS = 26;
export const STEPS = 2 ** BITS_PER_AXIS;
const SHORT_STEPS = 2 ** 16;

/** The 52-bit geohash of a point. Points that are close together mostly have close keys. */
export function zKey(latitude: number, longitude: number): number {
  return interleave(stepOf(longitude, 180, STEPS), stepOf(latitude, 90, STEPS));
}

/** The first 32 bits of `zKey`, which name a cell of 600 by 300 metres. */
export function shortZKey(latitude: number, longitude: number): number {
  return (
    ((spread(stepOf(longitude, 180, SHORT_STEPS)) << 1) | spread(stepOf(latitude, 90, SHORT_STEPS))) >>> 0
  );
}

/**
 * Divides the range from `-limit` to `limit` into `steps` equal parts, and returns the one that holds a coordinate.
 * A coordinate on a dividing line belongs to the lower part, as in ngeohash.
 */
export function stepOf(degrees: number, limit: number, steps: number): number {
  const size = (2 * limit) / steps;
  const line = ((degrees + limit) / size + 0.5) | 0;
  return Math.max(0, Math.min(steps - 1, line - Number(degrees <= line * size - limit)));
}

/** JavaScript's bit operators work on 32 bits, so the upper and lower halves are interleaved separately. */
function interleave(column: number, row: number): number {
  const upper = (spread(column >> 13) << 1) | spread(row >> 13);
  const lower = (spread(column & 0x1fff) << 1) | spread(row & 0x1fff);
  return upper * STEPS + lower;
}

/** Puts a zero between each two bits. */
function spread(bits: number): number {
  const bytes = (bits | (bits << 8)) & 0x00ff00ff;
  const nibbles = (bytes | (bytes << 4)) & 0x0f0f0f0f;
  const pairs = (nibbles | (nibbles << 2)) & 0x33333333;
  return (pairs | (pairs << 1)) & 0x55555555;
}
