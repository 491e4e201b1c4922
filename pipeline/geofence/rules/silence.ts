import type { FenceTerms, Stay, Vehicle } from '../stay.ts';

/** When the vehicle will have been quiet for `silentSeconds`; infinite if no `silent` is to come. */
export function silenceDeadlineMs(stay: Stay, vehicle: Vehicle): number {
  if (stay.isSilent || !(stay.isOpen || alwaysListens(stay.fence))) return Number.POSITIVE_INFINITY;
  return Math.max(vehicle.timeMs + stay.fence.silentMs, stay.switchedAtMs);
}

/** A tethered car whose tracker is torn out is still inside its tether, and that is when the owner must hear. */
export function alwaysListens(fence: FenceTerms): boolean {
  return fence.rule === 'keep-in' && fence.silentMs !== Number.POSITIVE_INFINITY;
}
