import type { StopRule } from '../../schemas/trip.ts';
import type { Fix } from '../geofence/stay.ts';
import { metersAt } from './hops.ts';
import { MOVING_KMH } from './idling.ts';
import type { Motion } from './motion.ts';

/** How fast a vehicle is taken to have driven while its tracker was silent. */
const UNSEEN_KMH = 30;
/** How far a vehicle can get before its tracker has woken up and found itself. */
const WAKING_METERS = 500;
/** A silence that no driving explains ends a trip once it is this long, whatever came before it. */
export const SLEEP_MS = 3_600_000;
/** A vehicle that would be beyond a stop's radius this soon is going too fast to park within it. */
const PARKING_MS = 12_000;

/** When a vehicle that reappears elsewhere is taken to have set off. */
export function wokeAtMs(motion: Motion, fix: Fix, hopMeters: number): number {
  const unseenMs = Math.round((3.6 * hopMeters) / UNSEEN_KMH) * 1000;
  return Math.max(motion.lastMs, fix.timeMs - unseenMs);
}

/** Tells whether a silence, after which the vehicle is elsewhere, was a tracker's sleep and not a lost signal. */
export function isSleep(motion: Motion, wokeMs: number, rule: StopRule): boolean {
  return wokeMs - motion.lastMs >= Math.max(1000 * rule.seconds, motion.lastIgnition === 0 ? 0 : SLEEP_MS);
}

/** Of one that vanished while it drove, nobody knows where it stood. */
export function sleptAtPlace(motion: Motion, hopMeters: number): boolean {
  return motion.lastIgnition === 0 || hopMeters <= WAKING_METERS || !(motion.lastSpeedKmh >= MOVING_KMH);
}

/**
 * Whether it passed at speed both before and after a silence, and so did not stand there, however near the fixes are.
 * The very same place shows nothing: a tracker with no new fix repeats its last, speed and all.
 */
export function passedTwice(motion: Motion, fix: Fix, hopMeters: number, rule: StopRule): boolean {
  const silentMs = fix.timeMs - motion.lastMs;
  if (silentMs < 1000 * rule.seconds || silentMs >= SLEEP_MS || hopMeters === 0) return false;
  const kmh = Math.min(motion.lastSpeedKmh, fix.speedKmh);
  const wasUnderWay = motion.isStopped !== 1 && motion.lastIgnition !== 0;
  return wasUnderWay && kmh >= MOVING_KMH && metersAt(kmh, PARKING_MS) >= rule.meters;
}
