import fc from 'fast-check';
import ngeohash from 'ngeohash';
import { expect, test } from 'vitest';
import {
  between,
  boxes,
  check,
  circles,
  longitudes,
  magnitudes,
  points,
  travel,
} from '../../test/geo/arbitraries.ts';
import { boxAround, widthDegrees } from './box.ts';
import { coverRanges } from './cover-ranges.ts';
import { wrapLongitude } from './ellipsoid.ts';
import { shortZKey, zKey } from './z-key.ts';
import { createZOrder } from './z-order.ts';

const holds = (ranges, key) => ranges.some(({ from, to }) => from <= key && key <= to);
const fractions = fc.oneof(between(0, 1), fc.constantFrom(0, 1));
const limits = fc.constantFrom(1, 4, 16, 100);

function expectTidy(ranges, maxRanges) {
  expect(ranges.length).toBeLessThanOrEqual(maxRanges);
  expect(ranges.every(({ from, to }, i) => from <= to && (i === 0 || from > ranges[i - 1].to + 1))).toBe(
    true,
  );
}

/** Adds up the aligned blocks of keys that make the ranges, each a box on the unit sphere. */
function steradiansOf(ranges) {
  let sum = 0;
  for (const { from, to } of ranges) {
    for (let key = from, bits = 0; key <= to; key += 2 ** bits) {
      for (bits = 51; key % 2 ** bits !== 0 || key + 2 ** bits - 1 > to; ) bits--;
      const [south, west, north, east] = ngeohash
        .decode_bbox_int(key, 52)
        .map((degrees) => (degrees * Math.PI) / 180);
      const top = south + (north - south) * 2 ** Math.floor(bits / 2 + (bits % 2));
      sum += (east - west) * 2 ** Math.floor(bits / 2) * (Math.sin(top) - Math.sin(south));
    }
  }
  return sum;
}

test('zKey and shortZKey are the 52-bit and 32-bit geohashes of ngeohash', () => {
  check(points, 5000, ({ latitude, longitude }) => {
    expect(zKey(latitude, longitude)).toBe(ngeohash.encode_int(latitude, longitude, 52));
    expect(shortZKey(latitude, longitude)).toBe(ngeohash.encode_int(latitude, longitude, 32));
  });
});

test("a circle's ranges hold all of it", () => {
  check(fc.tuple(circles, limits, fractions), 2000, ([circle, maxRanges, fraction]) => {
    const ranges = coverRanges(circle, maxRanges);
    expectTidy(ranges, maxRanges);
    const ring = Array.from({ length: 24 }, (_, i) => travel(circle, i * 15, circle.radiusMeters * fraction));
    expect(ring.filter((point) => !holds(ranges, zKey(point.latitude, point.longitude)))).toEqual([]);
  });
});

test("a box's ranges hold all of it", () => {
  check(fc.tuple(boxes, limits, fractions, fractions), 3000, ([box, maxRanges, across, up]) => {
    const ranges = coverRanges(box, maxRanges);
    expectTidy(ranges, maxRanges);
    const longitude = across === 1 ? box.east : wrapLongitude(box.west + widthDegrees(box) * across);
    expect(holds(ranges, zKey(box.south * (1 - up) + box.north * up, longitude))).toBe(true);
  });
});

test('16 ranges cover at most 1.4 times a circle that stays within 70° of the equator', () => {
  const circle = fc.record({
    latitude: between(-70, 70),
    longitude: longitudes,
    radiusMeters: magnitudes(20, 2e7),
  });
  check(circle, 1000, (area) => {
    const { south, north } = boxAround(area);
    fc.pre(south >= -70 && north <= 70);
    const own = 4 * Math.PI * Math.sin(area.radiusMeters / 6371008 / 2) ** 2;
    const ratio = steradiansOf(coverRanges(area)) / own;
    expect(ratio).toBeGreaterThan(0.99);
    expect(ratio).toBeLessThanOrEqual(1.4);
  });
});

test('a box in several dimensions becomes ranges that hold its keys, and no others given enough', () => {
  const order = createZOrder([
    { min: 0, max: 8, bits: 3 },
    { min: 0, max: 4, bits: 2 },
    { min: 0, max: 16, bits: 4 },
  ]);
  const lattice = Array.from({ length: 512 }, (_, i) => [i & 7, (i >> 3) & 3, i >> 5]);
  const corner = fc.constantFrom(...lattice);
  check(fc.tuple(corner, corner, fc.constantFrom(1, 3, 512)), 200, ([a, b, maxRanges]) => {
    const lows = a.map((value, i) => Math.min(value, b[i]));
    const highs = a.map((value, i) => Math.max(value, b[i]));
    const ranges = order.ranges(lows, highs, maxRanges);
    expectTidy(ranges, maxRanges);
    const isIn = (point) => point.every((value, i) => value >= lows[i] && value <= highs[i]);
    const found = lattice.filter((point) => holds(ranges, order.key(point)));
    expect(maxRanges === 512 ? found : found.filter(isIn)).toEqual(lattice.filter(isIn));
  });
});

test('values past a dimension, and open sides, are still found', () => {
  const time = { min: 0, max: 86_400, bits: 13 };
  const order = createZOrder([
    time,
    time,
    { min: -90, max: 90, bits: 13 },
    { min: -180, max: 180, bits: 14 },
  ]);
  const ranges = order.ranges([-Infinity, 200_000, 30, -98], [300_000, Infinity, 31, -97]);
  expect(holds(ranges, order.key([-5, 250_000, 30.5, -97.5]))).toBe(true);
  expect(holds(ranges, order.key([-5, 250_000, -30.5, 97.5]))).toBe(false);
  expect(order.key([1e9, 1e9, 90, 180])).toBe(Number.MAX_SAFE_INTEGER);
});
