import fc from 'fast-check';
import { expect, it } from 'vitest';
import { distanceMeters } from '../../geo/distance.ts';
import { wrapped } from './mercator.ts';
import { boundsOf, outlineOf, pointsOf } from './outlines.ts';

const between = (min: number, max: number) => fc.double({ min, max, noNaN: true });

it('draws a circle where the server judges its edge to be', () => {
  const isOnEdge = (longitude: number, latitude: number, radiusMeters: number) =>
    pointsOf(
      outlineOf({ geometry: { type: 'Point', coordinates: [longitude, latitude] }, radiusMeters }, 12),
    ).every(([x, y]) => Math.abs(distanceMeters(latitude, longitude, y, wrapped(x)) - radiusMeters) < 0.1);
  fc.assert(fc.property(between(-180, 180), between(-80, 80), between(1, 500_000), isOnEdge), { seed: 1 });
});

it('draws a polygon across 180° the short way, with its hole, unless its edge runs from -180 to 180', () => {
  const ring = (west: number, east: number) => [
    [west, 0],
    [east, 0],
    [east, 1],
    [west, 1],
    [west, 0],
  ];
  const boundsOfRings = (...coordinates) =>
    boundsOf(pointsOf(outlineOf({ geometry: { type: 'Polygon', coordinates } })));
  expect(boundsOfRings(ring(170, -170), ring(-175, -172))).toEqual([170, 0, 190, 1]);
  expect(boundsOfRings(ring(-180, 180))).toEqual([-180, 0, 180, 1]);
});
