import { splitBox } from '../../../geo/box.ts';
import { coverRanges, type KeyRange } from '../../../geo/cover-ranges.ts';
import { shortZKey } from '../../../geo/z-key.ts';
import { createZOrder } from '../../../geo/z-order.ts';
import { LATITUDE, LONGITUDE, TIME } from './rows.ts';
import type { Filter } from './scan.ts';
import type { Bounds } from './segment.ts';

/** The order of a segment's rows: 32-bit keys that keep similar rows close together. */
export interface Curve {
  /** The key of the row whose numbers begin at `start`. */
  keyOf(values: Float64Array, start: number): number;
  /** Holds the keys of all rows that pass the filter. Undefined if the curve cannot narrow it. */
  ranges(filter: Filter): KeyRange[] | undefined;
}

/** A key has 32 of the geohash's 52 bits. Rows in one cell keep their order. */
const KEYS_PER_CELL = 2 ** 20;
const SPAN_STEPS = 256;
const SPAN_RANGES = 4;

/** The ranges are the same for every segment, so a search works them out once. */
const placeRanges = new WeakMap<Filter, KeyRange[]>();

export const PLACE_CURVE: Curve = {
  keyOf: (values, start) => shortZKey(values[start + LATITUDE], values[start + LONGITUDE]),
  ranges(filter: Filter): KeyRange[] | undefined {
    if (filter.area && !placeRanges.has(filter)) {
      const ranges = coverRanges(filter.area).map(({ from, to }) => ({ from: cellOf(from), to: cellOf(to) }));
      placeRanges.set(filter, ranges);
    }
    return placeRanges.get(filter);
  },
};

const SPAN_ORDER = createZOrder(
  [0, 1, 2, 3].map(() => ({ min: 0, max: SPAN_STEPS, bits: Math.log2(SPAN_STEPS) })),
);
/** Each dimension has its own bits of a key, so a key is the sum of what its four steps give alone. */
const [START_BITS, END_BITS, LATITUDE_BITS, LONGITUDE_BITS] = [0, 1, 2, 3].map((dimension) =>
  Uint32Array.from({ length: SPAN_STEPS }, (_, step) => SPAN_ORDER.key([0, 0, 0, 0].with(dimension, step))),
);

/** Interleaves a span's start, end, latitude and longitude. Each is divided into steps between the segment's bounds. */
export function spanCurve({ fromMs, toMs, endMs, box }: Bounds, endColumn: number): Curve {
  const stepsOf = (startMs: number, untilMs: number, latitude: number, longitude: number): number[] => [
    stepOf(startMs, fromMs, toMs + 1),
    stepOf(untilMs, fromMs, endMs + 1),
    stepOf(latitude, box.south, box.north),
    stepOf(longitude, box.west, box.east),
  ];
  return {
    keyOf(values: Float64Array, at: number): number {
      const steps = stepsOf(
        values[at + TIME],
        values[at + endColumn],
        values[at + LATITUDE],
        values[at + LONGITUDE],
      );
      return START_BITS[steps[0]] + END_BITS[steps[1]] + LATITUDE_BITS[steps[2]] + LONGITUDE_BITS[steps[3]];
    },
    ranges: (filter) =>
      splitBox(filter.box ?? box).flatMap(({ west, south, east, north }) =>
        SPAN_ORDER.ranges(
          stepsOf(-Infinity, filter.fromMs, south, west),
          stepsOf(filter.toMs, Infinity, north, east),
          SPAN_RANGES,
        ),
      ),
  };
}

function stepOf(value: number, min: number, max: number): number {
  return Math.max(0, Math.min(SPAN_STEPS - 1, Math.floor(((value - min) / (max - min)) * SPAN_STEPS))) | 0;
}

function cellOf(key: number): number {
  return Math.floor(key / KEYS_PER_CELL);
}
