import type { FenceGeometry } from '../../schemas/fence.ts';
import { boxesOverlap } from '../geo/box.ts';
import type { LiveFence } from './live-fence.ts';

/** To the nearest part of the fence; 0 from inside it. */
export function metersToFence(
  { shape, radiusMeters = 0 }: LiveFence,
  latitude: number,
  longitude: number,
): number {
  if (shape.contains(latitude, longitude)) return 0;
  return Math.max(0, shape.distanceMeters(latitude, longitude) - radiusMeters);
}

/** Whether two fences have any ground in common. */
export function fencesMeet(a: LiveFence, b: LiveFence): boolean {
  if (a.kind !== 'drawn' || b.kind !== 'drawn') return a.kind !== 'around' && b.kind !== 'around';
  return boxesOverlap(a.shape.box, b.shape.box) && (outlineReaches(a, b) || outlineReaches(b, a));
}

function outlineReaches({ definition: { geometry, radiusMeters } }: LiveFence, other: LiveFence): boolean {
  return linesOf(geometry as FenceGeometry).some((line) =>
    line.some(([longitude, latitude], place) => {
      const isNear = radiusMeters
        ? metersToFence(other, latitude, longitude) <= radiusMeters
        : other.shape.contains(latitude, longitude);
      if (isNear || place === 0) return isNear;
      return other.shape.isCrossedBy(line[place - 1][1], line[place - 1][0], latitude, longitude);
    }),
  );
}

function linesOf(geometry: FenceGeometry): number[][][] {
  if (geometry.type === 'Point') return [[geometry.coordinates]];
  if (geometry.type === 'LineString') return [geometry.coordinates];
  return geometry.type === 'Polygon' ? geometry.coordinates : geometry.coordinates.flat();
}
