import { splitBox } from '../../../geo/box.ts';
import { coverRanges, type KeyRange } from '../../../geo/cover-ranges.ts';
import { zKey } from '../../../geo/z-key.ts';
import { createZOrder } from '../../../geo/z-order.ts';
import { LATITUDE, LONGITUDE, TIME } from './rows.ts';
import type { Filter } from './search.ts';
import type { Bounds } from './segment.ts';

/** The order of a segment's rows: 32-bit keys that keep similar rows close together. */
export interface Curve {
  /** The key of the row whose numbers begin at `start`. */
  keyOf(values: Float64Array, start: number): number;
  /** Holds the keys of all rows that pass the filter. Undefined if the curve cannot narrow it. */
  ranges(filter: Filter): KeyRange[] | undefined;
}

/** Leaves 32 of the geohash's 52 bits: cells of 600 by 300 metres, within which rows stay as they arrived. */
const KEYS_PER_CELL = 2 ** 20;
const VISIT_BITS_PER_DIMENSION = 8;
const VISIT_RANGES = 4;

/** A search asks once for each segment, and always gets the same answer. */
const placeRanges = new WeakMap<Filter, KeyRange[]>();

const PLACE_CURVE: Curve = {
  keyOf: (values, start) => cellOf(zKey(values[start + LATITUDE], values[start + LONGITUDE])),
  ranges(filter: Filter): KeyRange[] | undefined {
    if (filter.area && !placeRanges.has(filter)) {
      const ranges = coverRanges(filter.area).map(({ from, to }) => ({ from: cellOf(from), to: cellOf(to) }));
      placeRanges.set(filter, ranges);
    }
    return placeRanges.get(filter);
  },
};

export function placeCurve(): Curve {
  return PLACE_CURVE;
}

/** Over start, end, latitude and longitude. Its bits are spent on the values that the segment has. */
export function visitCurve({ fromMs, toMs, endMs, box }: Bounds, endColumn: number): Curve {
  const bits = VISIT_BITS_PER_DIMENSION;
  const order = createZOrder([
    { min: fromMs, max: toMs + 1, bits },
    { min: fromMs, max: endMs + 1, bits },
    { min: box.south, max: box.north, bits },
    { min: box.west, max: box.east, bits },
  ]);
  return {
    keyOf: (values, start) =>
      order.key([
        values[start + TIME],
        values[start + endColumn],
        values[start + LATITUDE],
        values[start + LONGITUDE],
      ]),
    ranges: (filter) =>
      splitBox(filter.box ?? box).flatMap(({ west, south, east, north }) =>
        order.ranges(
          [-Infinity, filter.fromMs, south, west],
          [filter.toMs, Infinity, north, east],
          VISIT_RANGES,
        ),
      ),
  };
}

function cellOf(key: number): number {
  return Math.floor(key / KEYS_PER_CELL);
}
