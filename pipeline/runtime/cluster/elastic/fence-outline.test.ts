import fc from 'fast-check';
import { computeDestinationPoint } from 'geolib';
import { expect, it } from 'vitest';
import { wrapLongitude } from '../../../geo/ellipsoid.ts';
import { createShape } from '../../../geo/shape.ts';
import { fenceOutline } from './fence-outline.ts';

/** Reads an outline as the server does: a longitude past 180° is on the other side. */
const shapeOf = ({ coordinates }) =>
  createShape({
    type: 'MultiPolygon',
    coordinates: coordinates.map((rings) => rings.map((ring) => ring.map(([x, y]) => [wrapLongitude(x), y]))),
  });

it('draws a circle within a few percent, across 180° and round a pole too', () => {
  const centers = fc.constantFrom([-97, 30], [179.999, -16], [-180, 60], [10, 89.999], [0, -89.9995]);
  const property = fc.property(
    centers,
    fc.constantFrom(500, 40_000),
    fc.nat(359),
    (center, radius, bearing) => {
      const shape = shapeOf(
        fenceOutline({ geometry: { type: 'Point', coordinates: center }, radiusMeters: radius }),
      );
      const holds = (share) => {
        const { latitude, longitude } = computeDestinationPoint(center, radius * share, bearing);
        return shape.contains(latitude, longitude);
      };
      expect([holds(0.95), holds(1.05)]).toEqual([true, false]);
    },
  );
  fc.assert(property, { seed: 3, numRuns: 300 });
});

it('draws a corridor round a sharp bend', () => {
  const geometry = {
    type: 'LineString',
    coordinates: [
      [0, 0],
      [0.1, 0],
      [0.1, 0],
      [0, 0.02],
    ],
  };
  const shape = shapeOf(fenceOutline({ geometry, radiusMeters: 200 }));
  const places = [
    [0.0015, 0.02],
    [0, 0.1015],
    [0.008, 0.02],
    [0, 0.103],
  ];
  expect(places.map(([latitude, longitude]) => shape.contains(latitude, longitude))).toEqual([
    true,
    true,
    false,
    false,
  ]);
});

it('closes rings, drops repeats and heights, winds them, and runs on past 180°', () => {
  const shell = [
    [179, 0, 5],
    [179, 2],
    [179, 2],
    [-178, 2],
    [-178, 0],
  ];
  const hole = [
    [-179.5, 0.5],
    [-179, 0.5],
    [-179, 1],
    [-179.5, 0.5],
  ];
  expect(fenceOutline({ geometry: { type: 'Polygon', coordinates: [shell, hole] } }).coordinates).toEqual([
    [
      [
        [179, 0],
        [182, 0],
        [182, 2],
        [179, 2],
        [179, 0],
      ],
      [
        [180.5, 0.5],
        [181, 1],
        [181, 0.5],
        [180.5, 0.5],
      ],
    ],
  ]);
});
