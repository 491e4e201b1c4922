import type { Shape } from '../geo/shape.ts';

/** The shape of an `everywhere` fence. */
export const EVERYWHERE = unbounded(true);
/** The shape of an `around` fence, which has no place of its own. */
export const NOWHERE = unbounded(false);

function unbounded(isInside: boolean): Shape {
  return {
    box: { west: -180, south: -90, east: 180, north: 90 },
    maxDepthMeters: Number.POSITIVE_INFINITY,
    contains: () => isInside,
    isClearOfBoundary: () => true,
    distanceMeters: () => (isInside ? 0 : Number.POSITIVE_INFINITY),
    isCrossedBy: () => isInside,
    touchesBox: () => isInside,
    sideOfBox: () => (isInside ? 'inside' : 'outside'),
  };
}
