import fc from 'fast-check';
import geographiclib from 'geographiclib-geodesic';
import type { Box, Circle, Point } from '../../pipeline/geo/box.ts';
import { wrapLongitude } from '../../pipeline/geo/ellipsoid.ts';
import type { Geometry } from '../../pipeline/geo/shape.ts';

const { WGS84 } = geographiclib.Geodesic;

export interface Drawing {
  geometry: Geometry;
  radiusMeters?: number;
}

export function check<T>(arbitrary: fc.Arbitrary<T>, numRuns: number, test: (value: T) => void): void {
  fc.assert(fc.property(arbitrary, test), { seed: 1, numRuns });
}

/** Evenly spread, which `fc.double` is not. */
export function between(min: number, max: number): fc.Arbitrary<number> {
  return fc.noBias(fc.integer({ min: 0, max: 2 ** 30 })).map((step) => min + ((max - min) * step) / 2 ** 30);
}

/** As many in each order of magnitude. */
export function magnitudes(min: number, max: number): fc.Arbitrary<number> {
  return between(Math.log(min), Math.log(max)).map(Math.exp);
}

const latitudes = fc.oneof(
  { weight: 5, arbitrary: between(-90, 90) },
  { weight: 1, arbitrary: magnitudes(1e-5, 2).chain((gap) => fc.constantFrom(90 - gap, gap - 90)) },
  { weight: 1, arbitrary: fc.constantFrom(-90, 0, 45, 90) },
);

export const longitudes = fc.oneof(
  { weight: 3, arbitrary: between(-180, 180) },
  { weight: 1, arbitrary: magnitudes(1e-5, 2).chain((gap) => fc.constantFrom(180 - gap, gap - 180)) },
  { weight: 1, arbitrary: fc.constantFrom(-180, 0, 90, 180) },
);

export const points: fc.Arbitrary<Point> = fc.record({ latitude: latitudes, longitude: longitudes });

export const circles: fc.Arbitrary<Circle> = fc.record({
  latitude: latitudes,
  longitude: longitudes,
  radiusMeters: magnitudes(1, 2e7),
});

export const boxes: fc.Arbitrary<Box> = fc
  .tuple(points, magnitudes(1e-5, 360), magnitudes(1e-5, 180))
  .map(([{ latitude, longitude }, width, height]) => ({
    west: longitude,
    south: latitude,
    east: wrapLongitude(longitude + width),
    north: Math.min(90, latitude + height),
  }));

export function pointsNear(center: Point, meters: number): fc.Arbitrary<Point> {
  return fc.tuple(between(0, 360), between(0, meters)).map(([bearing, far]) => travel(center, bearing, far));
}

/** Circles, corridors and tangled polygons that reach about `meters` from the centre. */
export function drawingsNear(center: Point, meters: number): fc.Arbitrary<Drawing> {
  const position = pointsNear(center, meters).map(({ latitude, longitude }) => [longitude, latitude]);
  const path = fc.array(position, { minLength: 3, maxLength: 7 });
  const rings = fc.array(path, { minLength: 1, maxLength: 2 });
  const of = <T>(type: string, coordinates: fc.Arbitrary<T>): fc.Arbitrary<Geometry> =>
    coordinates.map((value) => ({ type, coordinates: value }) as Geometry);
  return fc.oneof(
    fc.record({ geometry: of('Point', position), radiusMeters: between(meters / 10, meters) }),
    fc.record({ geometry: of('LineString', path), radiusMeters: between(meters / 50, meters / 3) }),
    fc.record({ geometry: of('Polygon', rings) }),
    fc.record({ geometry: of('MultiPolygon', fc.array(rings, { minLength: 1, maxLength: 3 })) }),
  );
}

export function travel({ latitude, longitude }: Point, bearing: number, meters: number): Point {
  const { lat2, lon2 } = WGS84.Direct(latitude, longitude, bearing, meters);
  return { latitude: lat2 as number, longitude: lon2 as number };
}

export function geodesicMeters(a: Point, b: Point): number {
  return WGS84.Inverse(a.latitude, a.longitude, b.latitude, b.longitude).s12 as number;
}
