import type { StopRule } from '../../schemas/trip.ts';
import { wrapLongitude } from '../geo/ellipsoid.ts';
import type { Fix } from '../geofence/stay.ts';
import { drive, lastFixOf, metersAt, metersFromLast, metersFromPlace, WANDER_METERS } from './hops.ts';
import { idleAfter, MOVING_KMH } from './idling.ts';
import type { Motion } from './motion.ts';

/** The longest that a vehicle is taken to need from its place to the last fix near it. */
const MAX_LEAVING_MS = 60_000;

/** Takes a fix that leaves the vehicle at its place. False, with nothing changed, if it does not. */
export function staysAtPlace(motion: Motion, fix: Fix, hopMeters: number, rule: StopRule): boolean {
  const isBrisk = hopMeters >= metersAt(MOVING_KMH, fix.timeMs - motion.lastMs);
  const { placeLatitude, placeLongitude } = motion;
  if (!hasRested(motion, fix, rule) && (isBrisk || hopMeters >= WANDER_METERS)) {
    // It is driving, perhaps the last stretch to where it will park.
    const isAtPlace = placeLatitude === motion.lastLatitude && placeLongitude === motion.lastLongitude;
    const meters = isAtPlace ? hopMeters : metersFromPlace(motion, fix);
    if (meters > rule.meters) return false;
    if (isAtPlace || meters > metersFromPlace(motion, lastFixOf(motion))) {
      drive(motion, fix, hopMeters);
      if (isBrisk) arrive(motion, fix);
      else parkDuringHop(motion, fix);
      return true;
    }
  }
  if (motion.isStopped !== 1) settle(motion, fix.timeMs);
  if (metersFromPlace(motion, fix) > rule.meters) {
    motion.placeLatitude = placeLatitude;
    motion.placeLongitude = placeLongitude;
    return false;
  }
  believe(motion, fix);
  return true;
}

export function hasRested(motion: Motion, next: Fix, rule: StopRule): boolean {
  return motion.arrivedMs < motion.lastMs || next.timeMs - motion.lastMs >= 1000 * rule.seconds;
}

/** Makes the place the mean of where the vehicle has been since it arrived. Each fix holds until the next. */
export function settle(motion: Motion, untilMs: number): void {
  const share = (untilMs - motion.lastMs) / (untilMs - motion.arrivedMs) || 0;
  const { placeLatitude: latitude, placeLongitude: longitude } = motion;
  motion.placeLatitude = rounded(latitude + share * (motion.lastLatitude - latitude));
  motion.placeLongitude = rounded(
    wrapLongitude(longitude + share * wrapLongitude(motion.lastLongitude - longitude)),
  );
}

/** The last fix near a place may be on the way out already. The speed of the next hop then tells since when. */
export function leftAtMs(motion: Motion, fix: Fix, hopMeters: number): number {
  const meters = metersFromPlace(motion, lastFixOf(motion));
  if (meters < WANDER_METERS) return motion.lastMs;
  const leavingMs = Math.round((meters * (fix.timeMs - motion.lastMs)) / hopMeters / 1000) * 1000;
  return motion.lastMs - Math.min(leavingMs || 0, MAX_LEAVING_MS);
}

export function startPlace(motion: Motion, fix: Fix): void {
  motion.placeLatitude = fix.latitude;
  motion.placeLongitude = fix.longitude;
  arrive(motion, fix);
}

function arrive(motion: Motion, fix: Fix): void {
  motion.arrivedMs = fix.timeMs;
  motion.arrivalLatitude = fix.latitude;
  motion.arrivalLongitude = fix.longitude;
  motion.idleMs = idleAfter(motion, fix.timeMs) || Number.NaN;
  motion.idleFromMs = Math.max(motion.idleFromMs, fix.timeMs);
  believe(motion, fix);
}

/** It stood for most of so slow a hop. So it is where the hop ends, since the hop began. */
function parkDuringHop(motion: Motion, fix: Fix): void {
  motion.placeLatitude = motion.arrivalLatitude = fix.latitude;
  motion.placeLongitude = motion.arrivalLongitude = fix.longitude;
  believe(motion, fix);
}

export function believe(motion: Motion, fix: Fix): void {
  motion.lastMs = fix.timeMs;
  motion.lastLatitude = fix.latitude;
  motion.lastLongitude = fix.longitude;
  motion.lastSpeedKmh = fix.speedKmh;
}

/** A short wait counts as one straight line, so that its drift adds nothing. */
export function metersFromArrival(motion: Motion): number {
  return metersFromLast(motion, { latitude: motion.arrivalLatitude, longitude: motion.arrivalLongitude });
}

function rounded(degrees: number): number {
  return Math.round(degrees * 1e7) / 1e7;
}
