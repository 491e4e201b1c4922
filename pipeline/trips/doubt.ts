import type { StopRule } from '../../schemas/trip.ts';
import type { Fix } from '../geofence/stay.ts';
import { metersBetween } from './hop-meters.ts';
import { isJump, metersAt, metersFromLast, metersFromPlace } from './hops.ts';
import { MOVING_KMH } from './idling.ts';
import type { Motion } from './motion.ts';
import { hasRested } from './place.ts';
import { SLEEP_MS } from './silence.ts';

/** A fix that is less accurate than this shows a move only if the move is twice its accuracy. */
export const COARSE_METERS = 100;
/** One fix elsewhere is believed if the vehicle comes back only after this long. */
export const MAX_AWAY_MS = 2 * SLEEP_MS;
/** A vehicle that pulls away can go this many times as fast as its last fix stated. */
const PULLING_AWAY = 2;
/** For this long, a parked vehicle's fixes may scatter further, so long as they state that it stands. */
const SCATTER_MS = 60_000;

/** What a later fix shows of one that was in doubt: nothing yet, that it was false, or what the vehicle did there. */
export type Verdict = 'open' | 'false' | 'rested' | 'passed';

export function isTooCoarse(motion: Motion, fix: Fix): boolean {
  return fix.accuracyMeters > COARSE_METERS && metersFromPlace(motion, fix) <= 2 * fix.accuracyMeters;
}

/** Whether a fix away from the vehicle's place needs no later one to bear it out. */
export function isBelievable(
  motion: Motion,
  fix: Fix,
  hopMeters: number,
  ignition: number,
  rule: StopRule,
): boolean {
  if (isJump(motion, fix, hopMeters)) return false;
  if (!hasRested(motion, fix, rule) && !Number.isNaN(motion.tripStartMs)) return true;
  if (ignition === 0) return false;
  const elapsedMs = fix.timeMs - motion.lastMs;
  const wasPullingAway =
    motion.lastSpeedKmh >= MOVING_KMH &&
    motion.lastIgnition !== 0 &&
    elapsedMs < SCATTER_MS &&
    hopMeters <= metersAt(PULLING_AWAY * motion.lastSpeedKmh, elapsedMs);
  return fix.speedKmh >= MOVING_KMH || wasPullingAway;
}

export function verdictOn(away: Fix, motion: Motion, fix: Fix, rule: StopRule): Verdict {
  const elapsedMs = fix.timeMs - away.timeMs;
  const onwardMeters = metersBetween(away.latitude, away.longitude, fix.latitude, fix.longitude);
  const isBack =
    metersFromPlace(motion, fix) <= rule.meters ||
    (isJump(motion, away, metersFromLast(motion, away)) && metersFromLast(motion, fix) < onwardMeters);
  if (isBack) return elapsedMs > MAX_AWAY_MS ? 'passed' : 'false';
  if (fix.speedKmh >= MOVING_KMH) return 'passed';
  if (onwardMeters <= rule.meters) return elapsedMs < 1000 * rule.seconds ? 'open' : 'rested';
  const mayScatter = motion.isStopped === 1 && fix.speedKmh < MOVING_KMH && elapsedMs < SCATTER_MS;
  return mayScatter ? 'open' : 'passed';
}

/** The fix that is in doubt, if there is one. */
export function awayFixOf({
  awayMs: timeMs,
  awayLatitude: latitude,
  awayLongitude: longitude,
}: Motion): Fix | undefined {
  if (Number.isNaN(timeMs)) return undefined;
  return { timeMs, latitude, longitude, speedKmh: Number.NaN, accuracyMeters: Number.NaN };
}

export function setAwayFix(motion: Motion, fix: Fix | undefined): void {
  motion.awayMs = fix?.timeMs ?? Number.NaN;
  motion.awayLatitude = fix?.latitude ?? Number.NaN;
  motion.awayLongitude = fix?.longitude ?? Number.NaN;
}
