import type { Box } from '../../geo/box.ts';
import { distanceMeters } from '../../geo/distance.ts';
import type { FenceTerms, Fix } from '../stay.ts';

// Over a longer hop, a straight line says little about the way that was taken.
const MAX_HOP_MS = 5 * 60_000;
const MAX_HOP_METERS = 10_000;

/** The box around the line between two positions, if they are close enough for that line to mean something. */
export function hopBox(from: Fix, to: Fix): Box | undefined {
  if (!(Math.abs(to.timeMs - from.timeMs) <= MAX_HOP_MS) || hopMeters(from, to) > MAX_HOP_METERS)
    return undefined;
  const low = Math.min(from.longitude, to.longitude);
  const high = Math.max(from.longitude, to.longitude);
  const [west, east] = high - low > 180 ? [high, low] : [low, high];
  return {
    west,
    south: Math.min(from.latitude, to.latitude),
    east,
    north: Math.max(from.latitude, to.latitude),
  };
}

/** Whether a hop passes through the fence with neither end inside it. */
export function crosses(fence: FenceTerms, from: Fix, to: Fix): boolean {
  const { shape } = fence;
  if (fence.arming && !fence.arming.spanAt(to.timeMs).isArmed) return false;
  // A vehicle parked by a corner would otherwise cut it with every wobble.
  const noiseMeters = Math.max(fence.marginMeters, from.accuracyMeters || 0, to.accuracyMeters || 0);
  return (
    hopMeters(from, to) > 2 * noiseMeters &&
    !shape.contains(from.latitude, from.longitude) &&
    !shape.contains(to.latitude, to.longitude) &&
    shape.isCrossedBy(from.latitude, from.longitude, to.latitude, to.longitude)
  );
}

function hopMeters(from: Fix, to: Fix): number {
  return distanceMeters(from.latitude, from.longitude, to.latitude, to.longitude);
}
