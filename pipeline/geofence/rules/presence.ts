import type { LiveFence } from '../../fences/live-fence.ts';
import type { FenceMark, Fix } from '../stay.ts';

/** A fix is too coarse for a fence if its accuracy is over this many times the fence's radius, and over the least. */
const COARSE = { radii: 4, leastMeters: 25 };

/**
 * Whether a position shows that a visit or breach has begun (if none is open) or ended (if one is).
 * It begins on the drawn boundary and ends only well past it, so that noise on the boundary raises one alert.
 */
export function showsChange(
  fence: LiveFence,
  isOpen: boolean,
  at: Fix & { jumpedFrom?: Fix },
  isInside: boolean,
): boolean {
  if (isEngaged(fence, isInside) === isOpen || (isInside && isTooCoarse(fence, at))) return false;
  // A vehicle that has jumped is in one of two places, and only what both of them show is sure.
  const other = fence.waits ? at.jumpedFrom : undefined;
  if (other && !showsChange(fence, isOpen, other, fence.shape.contains(other.latitude, other.longitude)))
    return false;
  const accuracyMeters = at.accuracyMeters || 0;
  let pastMeters = 0;
  if (isOpen) pastMeters = Math.max(fence.marginMeters, accuracyMeters);
  else if (fence.rule !== 'watch') pastMeters = accuracyMeters;
  if (pastMeters === 0) return true;
  // A small fence may hold no point that deep.
  if (isInside) pastMeters = Math.min(pastMeters, fence.shape.maxDepthMeters);
  return fence.shape.isClearOfBoundary(at.latitude, at.longitude, pastMeters);
}

/** Whether a fix says too little to put its vehicle in the fence, as one from a cell tower does of a shop. */
export function isTooCoarse({ shape }: LiveFence, { accuracyMeters }: Fix): boolean {
  // A circle's radius is four times its greatest depth, and that serves as a radius for any shape.
  return accuracyMeters > COARSE.leastMeters && accuracyMeters > COARSE.radii * 4 * shape.maxDepthMeters;
}

/** Whether this is the side of the boundary on which visits or breaches happen. */
export function isEngaged(fence: FenceMark, isInside: boolean): boolean {
  return fence.rule === 'keep-in' ? !isInside : isInside;
}
