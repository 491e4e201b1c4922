import type { LiveFence } from '../../fences/live-fence.ts';
import type { FenceMark, Fix } from '../stay.ts';

/**
 * Whether a position shows that a visit or breach has begun (if none is open) or ended (if one is).
 * It begins on the drawn boundary and ends only well past it, so that noise on the boundary raises one alert.
 */
export function showsChange(fence: LiveFence, isOpen: boolean, at: Fix, isInside: boolean): boolean {
  if (isEngaged(fence, isInside) === isOpen) return false;
  const accuracyMeters = at.accuracyMeters || 0;
  let pastMeters = 0;
  if (isOpen) pastMeters = Math.max(fence.marginMeters, accuracyMeters);
  else if (fence.rule !== 'watch') pastMeters = accuracyMeters;
  if (pastMeters === 0) return true;
  // A small fence may hold no point that deep.
  if (isInside) pastMeters = Math.min(pastMeters, fence.shape.maxDepthMeters);
  return fence.shape.isClearOfBoundary(at.latitude, at.longitude, pastMeters);
}

/** Whether this is the side of the boundary on which visits or breaches happen. */
export function isEngaged(fence: FenceMark, isInside: boolean): boolean {
  return fence.rule === 'keep-in' ? !isInside : isInside;
}
