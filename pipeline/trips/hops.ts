import type { Fix } from '../geofence/stay.ts';
import { metersBetween } from './hop-meters.ts';
import type { Motion } from './motion.ts';

/** A hop this long is more than a receiver wanders. */
export const WANDER_METERS = 20;
/** A faster hop is a jump in the signal, unless the fix states such a speed. */
const JUMP = { kmh: 350, statedSpeedRoom: 1.5, noiseMeters: 100 };

type Spot = Pick<Fix, 'latitude' | 'longitude'>;

/** Adds the hop from the last fix to the trip's distance and top speed. */
export function drive(motion: Motion, fix: Fix, hopMeters: number): void {
  const elapsedMs = fix.timeMs - motion.lastMs;
  const isReal = !isJump(motion, fix, hopMeters);
  motion.tripMeters += isReal ? hopMeters : metersAt(motion.lastSpeedKmh || 0, elapsedMs);
  const isMeasurable = isReal && hopMeters >= WANDER_METERS && Number.isNaN(motion.lastSpeedKmh);
  const kmh = fix.speedKmh >= 0 || !isMeasurable ? fix.speedKmh : hopMeters / metersAt(1, elapsedMs);
  if (kmh > (motion.maxSpeedKmh || 0)) motion.maxSpeedKmh = kmh;
}

export function isJump(motion: Motion, fix: Fix, hopMeters: number): boolean {
  const statedKmh = Math.max(fix.speedKmh || 0, motion.lastSpeedKmh || 0);
  const kmh = Math.max(JUMP.kmh, JUMP.statedSpeedRoom * statedKmh);
  return hopMeters > JUMP.noiseMeters + metersAt(kmh, fix.timeMs - motion.lastMs);
}

export function lastFixOf({ lastLatitude: latitude, lastLongitude: longitude }: Motion): Spot {
  return { latitude, longitude };
}

export function metersFromPlace(motion: Motion, { latitude, longitude }: Spot): number {
  return metersBetween(motion.placeLatitude, motion.placeLongitude, latitude, longitude);
}

export function metersFromLast(motion: Motion, { latitude, longitude }: Spot): number {
  return metersBetween(motion.lastLatitude, motion.lastLongitude, latitude, longitude);
}

/** Many trackers round their times to a second, so no hop is taken to be quicker. */
export function metersAt(kmh: number, elapsedMs: number): number {
  return (kmh * Math.max(1000, elapsedMs)) / 3600;
}
