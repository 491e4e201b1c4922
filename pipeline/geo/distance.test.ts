import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  between,
  check,
  circles,
  geodesicMeters,
  magnitudes,
  points,
  travel,
} from '../../test/geo/arbitraries.ts';
import { bearingDegrees, destination } from './bearing.ts';
import { boxAround, boxContains } from './box.ts';
import { distanceMeters, isWithinMeters } from './distance.ts';

const trips = fc.tuple(points, between(0, 360), fc.oneof(magnitudes(0.01, 2e7), between(1e5, 3e5)));

test('distances are within a millimetre of GeographicLib', () => {
  check(trips, 20_000, ([a, bearing, meters]) => {
    const b = travel(a, bearing, meters);
    const exact = geodesicMeters(a, b);
    const ends = [a.latitude, a.longitude, b.latitude, b.longitude] as const;
    expect(Math.abs(distanceMeters(...ends) - exact)).toBeLessThan(0.001);
    expect([isWithinMeters(...ends, exact + 0.001), isWithinMeters(...ends, exact - 0.001)]).toEqual([
      true,
      false,
    ]);
  });
});

test('the box around a circle holds its rim', () => {
  check(fc.tuple(circles, between(0, 360)), 5000, ([circle, bearing]) => {
    const { latitude, longitude } = travel(circle, bearing, circle.radiusMeters);
    expect(boxContains(boxAround(circle), latitude, longitude)).toBe(true);
  });
});

test('a destination is as far away as asked', () => {
  check(fc.tuple(points, between(0, 360), magnitudes(1, 1.9e7)), 3000, ([start, bearing, meters]) => {
    const end = destination(start.latitude, start.longitude, bearing, meters);
    expect(Math.abs(geodesicMeters(start, end) - meters)).toBeLessThan(0.01);
  });
});

test('a bearing leads to its destination, across 180° too', () => {
  const { latitude, longitude } = destination(-17, 179.99, 80, 5000);
  expect(longitude).toBeLessThan(-179.9);
  expect(bearingDegrees(-17, 179.99, latitude, longitude)).toBeCloseTo(80, 6);
});
