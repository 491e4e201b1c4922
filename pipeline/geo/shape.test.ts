import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { check, drawingsNear, magnitudes, points, pointsNear, travel } from '../../test/geo/arbitraries.ts';
import { boxAround, boxContains } from './box.ts';
import { distanceMeters } from './distance.ts';
import { wrapLongitude } from './ellipsoid.ts';
import { createShape } from './shape.ts';

const ring = (...numbers) => numbers.flatMap((x, i) => (i % 2 ? [] : [[x, numbers[i + 1]]]));
const square = (west, south, east, north) => ring(west, south, east, south, east, north, west, north);
const polygon = (...coordinates) => createShape({ type: 'Polygon', coordinates });
const parts = (...rings) => createShape({ type: 'MultiPolygon', coordinates: rings.map((one) => [one]) });

const scenes = fc.tuple(points, magnitudes(10, 3e6)).chain(([center, meters]) =>
  fc.record({
    meters: fc.constant(meters),
    drawing: drawingsNear(center, meters),
    a: pointsNear(center, meters * 1.5),
    b: pointsNear(center, meters * 1.5),
  }),
);

const along = (a, b, t) => [a[1] + (b[1] - a[1]) * t, wrapLongitude(a[0] + wrapLongitude(b[0] - a[0]) * t)];

/** Samples each edge, and again ever closer around its nearest sample. */
function sampledMeters(path, { latitude, longitude }) {
  const meters = path.slice(1).map((end, i) => {
    let best = { t: 0.5, meters: Infinity };
    for (let reach = 0.5, steps = 100; reach > 1e-10; reach /= steps, steps = 4) {
      const middle = best.t;
      for (let step = -steps; step <= steps; step++) {
        const t = Math.max(0, Math.min(1, middle + (reach * step) / steps));
        const meters = distanceMeters(latitude, longitude, ...along(path[i], end, t));
        if (meters < best.meters) best = { t, meters };
      }
    }
    return best.meters;
  });
  return Math.min(...meters);
}

describe('containment', () => {
  test.each([
    ['a corner', polygon(square(0, 0, 4, 4)), 4, 4, true],
    ['a side', polygon(square(0, 0, 4, 4)), 2, 4, true],
    ['in line with a side', polygon(square(0, 0, 4, 4)), -1, 4, false],
    ['on a slope', polygon(ring(0, 0, 3, 3, 3, 0)), 0.1, 0.1, true],
    ['a hair above a slope', polygon(ring(0, 0, 3, 3, 3, 0)), 0.10000000000000002, 0.1, false],
    ['in a hole', polygon(square(0, 0, 4, 4), square(1, 1, 3, 3)), 2, 2, false],
    ["on a hole's edge", polygon(square(0, 0, 4, 4), square(1, 1, 3, 3)), 1, 2, true],
    ['where parts overlap', parts(square(0, 0, 4, 4), square(1, 1, 3, 3)), 2, 2, true],
    ['between the wings of a bow tie', polygon(ring(0, 0, 4, 4, 4, 0, 0, 4)), 1, 2, false],
    ['across 180°', polygon(square(170, 0, -170, 4)), 2, -175, true],
    ['opposite a shape across 180°', polygon(square(170, 0, -170, 4)), 2, 0, false],
    ['on 180° by its other name', polygon(square(170, 0, 180, 4)), 2, -180, true],
    ['in a band from -180 to 180', polygon(square(-180, 0, 180, 4)), 2, 0, true],
    ['in a ring round the North Pole', polygon(ring(0, 80, 120, 80, -120, 80)), 85, 180, true],
    ['below that ring', polygon(ring(0, 80, 120, 80, -120, 80)), 75, 180, false],
    ['at the South Pole', polygon(ring(0, -80, 120, -80, -120, -80)), -90, 7, true],
    [
      'between two such rings',
      polygon(ring(0, -9, 120, -9, -120, -9), ring(0, 60, 120, 60, -120, 60)),
      9,
      9,
      true,
    ],
  ])('%s', (_, shape, latitude, longitude, expected) => {
    expect(shape.contains(latitude, longitude)).toBe(expected);
  });

  test('a circle ends at its radius on the ellipsoid', () => {
    check(fc.tuple(points, magnitudes(1, 1e7), fc.nat(359)), 2000, ([center, radius, bearing]) => {
      const shape = createShape({ type: 'Point', coordinates: [center.longitude, center.latitude] }, radius);
      const inside = travel(center, bearing, radius - 0.001);
      const outside = travel(center, bearing, radius + 0.001);
      expect(shape.contains(inside.latitude, inside.longitude)).toBe(true);
      expect(shape.contains(outside.latitude, outside.longitude)).toBe(false);
    });
  });
});

describe('the boundary', () => {
  test.each([
    ['an edge that parts share', parts(square(0, 0, 2, 4), square(2, 0, 4, 4)), 2, 2],
    ['an edge shared in part', parts(square(0, 0, 2, 4), square(2, 0.5, 4, 3.5)), 2, 2],
    ['an edge within another part', parts(square(0, 0, 4, 4), square(2, 1, 6, 3)), 2, 2],
    ['a cut along 180°', parts(square(178, 0, 180, 4), square(-180, 0.1, -178, 3.9)), 2, 179.9999],
    ['a pole', polygon(square(-180, -90, 180, -80)), -89.9999, 179],
  ])('does not include %s', (_, shape, latitude, longitude) => {
    expect(shape.isClearOfBoundary(latitude, longitude, 100_000)).toBe(true);
  });

  test('includes what is left of a shared edge, and the corner where parts cross', () => {
    expect(parts(square(0, 0, 2, 4), square(2, 0, 4, 1)).distanceMeters(3, 2)).toBeCloseTo(0, 3);
    expect(parts(square(178, 0, 180, 4), square(-180, 0, -178, 1)).distanceMeters(3, -180)).toBeCloseTo(0, 3);
    const crossed = parts(square(0, 0, 4, 4), square(2, 1, 6, 3));
    expect(crossed.distanceMeters(2.999, 3.999)).toBeCloseTo(distanceMeters(2.999, 3.999, 3, 4), 3);
  });

  test('gives a depth of half the area over the perimeter', () => {
    const width = distanceMeters(0, 0, 0, 0.02);
    const height = distanceMeters(0, 0, 0.01, 0);
    for (const shape of [
      polygon(square(0, 0, 0.02, 0.01)),
      polygon(square(179.99, 0, -179.99, 0.01).reverse()),
      parts(square(0, 0, 0.01, 0.01), square(0.01, 0, 0.02, 0.01)),
    ]) {
      expect(shape.maxDepthMeters).toBeCloseTo((width * height) / (4 * (width + height)), 2);
    }
    const cap = polygon(ring(0, 89.9, 120, 89.9, -120, 89.9));
    expect(cap.maxDepthMeters).toBeCloseTo(distanceMeters(89.9, 0, 90, 0) / 4, 1);
  });

  test('is as far as sampling the edges finds', () => {
    check(scenes, 400, ({ drawing: { geometry, radiusMeters = 0 }, a }) => {
      if (geometry.type === 'Point' || geometry.type === 'MultiPolygon') return;
      const shape = createShape(geometry, radiusMeters);
      const paths =
        geometry.type === 'Polygon' ? geometry.coordinates.map((r) => [...r, r[0]]) : [geometry.coordinates];
      const meters = Math.min(...paths.map((path) => sampledMeters(path, a)));
      expect(Math.abs(shape.distanceMeters(a.latitude, a.longitude) - meters)).toBeLessThan(0.002);
      const depth = Math.abs(meters - radiusMeters);
      expect(shape.isClearOfBoundary(a.latitude, a.longitude, depth - 0.01)).toBe(true);
      expect(shape.isClearOfBoundary(a.latitude, a.longitude, depth + 0.01)).toBe(false);
      if (radiusMeters) expect(shape.contains(a.latitude, a.longitude)).toBe(meters <= radiusMeters);
    });
  });
});

test('a line crosses a shape if a point on it is inside, and not if all are well clear', () => {
  check(scenes, 300, ({ drawing, a, b }) => {
    const shape = createShape(drawing.geometry, drawing.radiusMeters);
    const samples = Array.from({ length: 41 }, (_, i) =>
      along([a.longitude, a.latitude], [b.longitude, b.latitude], i / 40),
    );
    const step = Math.max(...samples.slice(1).map((sample, i) => distanceMeters(...sample, ...samples[i])));
    const isCrossed = shape.isCrossedBy(a.latitude, a.longitude, b.latitude, b.longitude);
    if (samples.some((sample) => shape.contains(...sample))) expect(isCrossed).toBe(true);
    else if (samples.every((sample) => shape.isClearOfBoundary(...sample, step)))
      expect(isCrossed).toBe(false);
  });
});

test('a box touches a shape if it holds a point of it, and not if it is well clear', () => {
  check(scenes, 600, ({ drawing, meters, a, b }) => {
    const shape = createShape(drawing.geometry, drawing.radiusMeters);
    if (shape.contains(a.latitude, a.longitude)) {
      expect(boxContains(shape.box, a.latitude, a.longitude)).toBe(true);
      const radiusMeters = distanceMeters(a.latitude, a.longitude, b.latitude, b.longitude);
      expect(shape.touchesBox(boxAround({ ...b, radiusMeters }))).toBe(true);
    } else if (shape.isClearOfBoundary(a.latitude, a.longitude, meters / 10)) {
      expect(shape.touchesBox(boxAround({ ...a, radiusMeters: meters / 40 }))).toBe(false);
    }
  });
});
