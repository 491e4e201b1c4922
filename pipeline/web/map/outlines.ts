import geographiclib from 'geographiclib-geodesic';
import type { Bounds } from '../../../schemas/map.ts';
import type { Shape } from '../state/draft.ts';

const { Geodesic } = geographiclib;

export type Outline = Exclude<Shape['geometry'], { type: 'Point' }>;

/** What to draw for a shape: a circle becomes a polygon, and an edge across 180° goes the short way. */
export function outlineOf({ geometry, radiusMeters = 0 }: Shape, circleCorners = 96): Outline {
  switch (geometry.type) {
    case 'Point': {
      const ring = Array.from({ length: circleCorners + 1 }, (_, index) =>
        travel(geometry.coordinates, (360 * (index % circleCorners)) / circleCorners, radiusMeters),
      );
      return { type: 'Polygon', coordinates: [ring] };
    }
    case 'LineString':
      return { type: 'LineString', coordinates: unbroken(geometry.coordinates) };
    case 'MultiLineString':
      return { type: 'MultiLineString', coordinates: geometry.coordinates.map(unbroken) };
    case 'Polygon':
      return { type: 'Polygon', coordinates: unbrokenRings(geometry.coordinates) };
    case 'MultiPolygon':
      return { type: 'MultiPolygon', coordinates: geometry.coordinates.map(unbrokenRings) };
  }
}

/** On the ellipsoid, as the server measures. Longitude runs on past 180°. */
export function travel([longitude, latitude]: number[], heading: number, meters: number): [number, number] {
  const mask = Geodesic.STANDARD | Geodesic.LONG_UNROLL;
  const { lon2 = longitude, lat2 = latitude } = Geodesic.WGS84.Direct(
    latitude,
    longitude,
    heading,
    meters,
    mask,
  );
  return [lon2, lat2];
}

export function metersBetween(from: number[], to: number[]): number {
  return Geodesic.WGS84.Inverse(from[1], from[0], to[1], to[0]).s12 ?? 0;
}

export function pointsOf({ type, coordinates }: Outline): number[][] {
  return type === 'LineString'
    ? coordinates
    : type === 'MultiPolygon'
      ? coordinates.flat(2)
      : coordinates.flat();
}

export function boundsOf(points: readonly number[][]): Bounds {
  const bounds: Bounds = [Infinity, Infinity, -Infinity, -Infinity];
  for (const [longitude, latitude] of points) {
    bounds[0] = Math.min(bounds[0], longitude);
    bounds[1] = Math.min(bounds[1], latitude);
    bounds[2] = Math.max(bounds[2], longitude);
    bounds[3] = Math.max(bounds[3], latitude);
  }
  return bounds;
}

export function unbroken(line: number[][]): number[][] {
  let shift = 0;
  return line.map(([longitude, latitude], index) => {
    const before = line[index - 1]?.[0] ?? longitude;
    if (Math.abs(longitude - before) > 180 && Math.abs(longitude - before) < 360) {
      shift += longitude < before ? 360 : -360;
    }
    return [longitude + shift, latitude];
  });
}

/** Holes go into the same copy of the world as the ring around them. */
function unbrokenRings(rings: number[][][]): number[][][] {
  const [outer, ...holes] = rings.map(unbroken);
  const [west, , east] = boundsOf(outer);
  const moved = holes.map((hole) => {
    const shift = hole[0][0] < west ? 360 : hole[0][0] > east ? -360 : 0;
    return hole.map(([longitude, latitude]) => [longitude + shift, latitude]);
  });
  return [outer, ...moved];
}
