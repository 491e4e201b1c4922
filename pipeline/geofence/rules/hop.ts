import type { Box } from '../../geo/box.ts';
import { distanceMeters } from '../../geo/distance.ts';
import type { Fix } from '../stay.ts';

// A hop is the straight line between two positions. Over a longer one than this, it says little about the way taken.
const MAX_HOP_MS = 5 * 60_000;
const MAX_HOP_METERS = 10_000;

/** The box around a hop, if the hop is short enough to mean something. */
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

export function hopMeters(from: Fix, to: Fix): number {
  return distanceMeters(from.latitude, from.longitude, to.latitude, to.longitude);
}
