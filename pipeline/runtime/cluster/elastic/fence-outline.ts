import { computeDestinationPoint, getGreatCircleBearing } from 'geolib';
import type { Fence, FenceGeometry } from '../../../../schemas/fence.ts';
import { wrapLongitude } from '../../../geo/ellipsoid.ts';

const CIRCLE_STEPS = 48;
const CORRIDOR_END_STEPS = 8;
/** A longer corridor is drawn as its line. */
const MAX_CORRIDOR_VERTICES = 2000;
/** A wider circle could hold both poles, and is drawn as its centre. */
const MAX_RADIUS_METERS = 9_000_000;

type Ring = number[][];

/** A fence's outline for a geo_shape field, which cannot hold circles. It is only drawn, and never decides an alert. */
export function fenceOutline({
  geometry,
  radiusMeters = 0,
}: Pick<Fence, 'geometry' | 'radiusMeters'>): FenceGeometry | undefined {
  if (!geometry || radiusMeters > MAX_RADIUS_METERS) return geometry;
  switch (geometry.type) {
    case 'Point':
      return multiPolygon([[arc(geometry.coordinates, radiusMeters, 0, 360, CIRCLE_STEPS).slice(1)]]);
    case 'LineString':
    case 'MultiLineString': {
      const lines = geometry.type === 'LineString' ? [geometry.coordinates] : geometry.coordinates;
      if (lines.flat().length > MAX_CORRIDOR_VERTICES) return geometry;
      // One part for each segment, as a single ring would cross itself at sharp bends.
      return multiPolygon(
        lines.flatMap((line) => line.slice(1).map((end, place) => [capsule(line[place], end, radiusMeters)])),
      );
    }
    case 'Polygon':
      return multiPolygon([geometry.coordinates]);
    case 'MultiPolygon':
      return multiPolygon(geometry.coordinates);
  }
}

function capsule(start: number[], end: number[], radiusMeters: number): Ring {
  const bearing = getGreatCircleBearing([start[0], start[1]], [end[0], end[1]]);
  return [
    ...arc(end, radiusMeters, bearing - 90, 180, CORRIDOR_END_STEPS),
    ...arc(start, radiusMeters, bearing + 90, 180, CORRIDOR_END_STEPS),
  ];
}

function arc(
  center: number[],
  radiusMeters: number,
  fromDegrees: number,
  degrees: number,
  steps: number,
): Ring {
  return Array.from({ length: steps + 1 }, (_, step) => {
    const bearing = fromDegrees + (degrees * step) / steps;
    const { longitude, latitude } = computeDestinationPoint([center[0], center[1]], radiusMeters, bearing);
    return [longitude, latitude];
  });
}

function multiPolygon(polygons: Ring[][]): FenceGeometry {
  const coordinates = polygons.map(([shell, ...holes]) => {
    const outer = wound(unbroken(shell, shell[0][0]), 1);
    const nearby = (longitude: number): number => outer[0][0] + wrapLongitude(longitude - outer[0][0]);
    const isCut = outer.some(([longitude]) => Math.abs(longitude) > 180);
    return [
      outer,
      ...holes.map((hole) => wound(unbroken(hole, isCut ? nearby(hole[0][0]) : hole[0][0]), -1)),
    ];
  });
  return { type: 'MultiPolygon', coordinates };
}

/** A closed ring with no repeated point. Its longitudes may go past 180°, and the server then cuts it there. */
function unbroken(ring: Ring, firstLongitude: number): Ring {
  const points: Ring = [];
  let shift = Math.round((firstLongitude - ring[0][0]) / 360) * 360;
  let previous = ring[0];
  for (const point of [...ring, ring[0]]) {
    const step = point[0] - previous[0];
    if (Math.abs(step) > 180 && Math.abs(step) < 360) shift -= Math.sign(step) * 360;
    if (points.length === 0 || step !== 0 || point[1] !== previous[1])
      points.push([point[0] + shift, point[1]]);
    previous = point;
  }
  const [first, last] = [points[0], points[points.length - 1]];
  if (first[0] === last[0]) return points;
  // It went once round the world, so it holds a pole.
  const pole = points.reduce((sum, [, latitude]) => sum + latitude, 0) < 0 ? -90 : 90;
  return [...points, [last[0], pole], [first[0], pole], first];
}

/** 1 is anticlockwise. The server reads a wide clockwise shell as going the other way round the world. */
function wound(ring: Ring, direction: 1 | -1): Ring {
  let area = 0;
  for (let i = 1; i < ring.length; i++) area += (ring[i - 1][0] - ring[i][0]) * (ring[i - 1][1] + ring[i][1]);
  return area * direction < 0 ? ring.reverse() : ring;
}
