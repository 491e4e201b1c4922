import type { StopRule } from '../../schemas/trip.ts';
import { wrapLongitude } from '../geo/ellipsoid.ts';
import type { Fix } from '../geofence/stay.ts';
import { metersBetween } from './hop-meters.ts';
import { idleAfter, idleUntil, MOVING_KMH, noteIgnition } from './idling.ts';
import { Motion } from './motion.ts';

/** Is told of each trip and stop as it begins, with an infinite end, and again as it ends. The rest is in the motion. */
export interface LegListener {
  onTrip(motion: Motion, endMs: number): void;
  onStop(motion: Motion, endMs: number): void;
}

/** A hop this long is more than a receiver wanders. */
const WANDER_METERS = 20;
/** A faster hop is a jump in the signal, unless the fix states such a speed. */
const JUMP = { kmh: 350, statedSpeedRoom: 1.5, noiseMeters: 100 };
/** A fix that is less accurate than this shows a move only if the move is twice its accuracy. */
export const COARSE_METERS = 100;
/** How fast a vehicle is taken to have driven while its tracker was silent. */
const UNSEEN_KMH = 30;
/** How far a vehicle can get before its tracker has woken up and found itself. */
const WAKING_METERS = 500;
/** A silence that no driving explains ends a trip once it is this long, whatever came before it. */
const SLEEP_MS = 3_600_000;
/** One fix elsewhere is believed if the vehicle comes back only after this long. */
export const MAX_AWAY_MS = 2 * SLEEP_MS;
/** The longest that a vehicle is taken to need from its place to the last fix near it. */
const MAX_LEAVING_MS = 60_000;
/** A fix from further back than this shows that the clock was wrong before. */
const MAX_STEP_BACK_MS = 60_000;

/** Finds trips and stops in a vehicle's fixes, which it takes in time order. docs/trips.md gives the rules in words. */
export class Detector {
  readonly #stopMs: number;
  readonly #stopMeters: number;
  readonly #listener: LegListener;

  constructor({ seconds, meters }: StopRule, listener: LegListener) {
    this.#stopMs = 1000 * seconds;
    this.#stopMeters = meters;
    this.#listener = listener;
  }

  /** `ignition` is as `ignitionIn` gives it. A message with no fix has no latitude. */
  take(motion: Motion, fix: Fix, ignition: number): void {
    const hasFix = !Number.isNaN(fix.latitude);
    if (fix.timeMs < motion.lastMs) {
      if (!hasFix || motion.lastMs - fix.timeMs <= MAX_STEP_BACK_MS) return;
      this.end(motion);
    }
    idleUntil(motion, fix.timeMs);
    if (hasFix && Number.isNaN(motion.lastMs)) {
      motion.tripMeters = 0;
      startPlace(motion, fix);
    } else if (hasFix && this.#isNews(motion, fix)) this.#follow(motion, fix, ignition);
    noteIgnition(motion, fix.timeMs, ignition);
  }

  /** Ends what is under way at the last fix, and forgets the vehicle. */
  end(motion: Motion): void {
    if (motion.isStopped === 1) this.#endStop(motion, motion.lastMs);
    else if (!Number.isNaN(motion.tripStartMs)) this.#listener.onTrip(motion, motion.lastMs);
    Object.assign(motion, new Motion(), { revision: motion.revision });
  }

  /** Tells what happens if the vehicle is next heard from where it last said it was. The motion stays as it is. */
  presumeStop(motion: Motion): void {
    const presumed = Object.assign(new Motion(), motion);
    const away = awayFixOf(motion);
    const awayMeters = Number.isNaN(away.timeMs) ? Number.NaN : metersFromLast(motion, away);
    if (awayMeters >= 0 && !isJump(motion, away, awayMeters)) this.#restAt(presumed, away, awayMeters);
    if (presumed.isStopped === 1) return;
    settle(presumed, presumed.lastMs + this.#stopMs);
    this.#beginStop(presumed);
  }

  /** Tells again of the trip or stop that is under way. */
  announce(motion: Motion): void {
    if (motion.isStopped === 1) this.#listener.onStop(motion, Infinity);
    else if (!Number.isNaN(motion.tripStartMs)) this.#listener.onTrip(motion, Infinity);
  }

  #follow(motion: Motion, fix: Fix, ignition: number): void {
    const hopMeters = metersFromLast(motion, fix);
    if (this.#stays(motion, fix, hopMeters)) return;
    const wasDriving = !this.#hasRested(motion, fix) && !Number.isNaN(motion.tripStartMs);
    const saysItDrives = fix.speedKmh >= MOVING_KMH && ignition !== 0;
    if ((wasDriving || saysItDrives) && !isJump(motion, fix, hopMeters)) this.#leave(motion, fix, hopMeters);
    else {
      motion.awayMs = fix.timeMs;
      motion.awayLatitude = fix.latitude;
      motion.awayLongitude = fix.longitude;
    }
  }

  /** False for a fix that only repeats what is known, or what is in doubt. Otherwise it ends the doubt. */
  #isNews(motion: Motion, fix: Fix): boolean {
    if (fix.accuracyMeters > COARSE_METERS && metersFromPlace(motion, fix) <= 2 * fix.accuracyMeters)
      return false;
    if (Number.isNaN(motion.awayMs)) return true;
    const away = awayFixOf(motion);
    const { timeMs, latitude, longitude } = away;
    const onwardMeters = metersBetween(latitude, longitude, fix.latitude, fix.longitude);
    const awayMeters = metersFromLast(motion, away);
    const isBack =
      metersFromPlace(motion, fix) <= this.#stopMeters ||
      (isJump(motion, away, awayMeters) && metersFromLast(motion, fix) < onwardMeters);
    const isStillAway = onwardMeters <= this.#stopMeters && !(fix.speedKmh >= MOVING_KMH);
    if (!isBack && isStillAway && fix.timeMs - timeMs < this.#stopMs) return false;
    motion.awayMs = motion.awayLatitude = motion.awayLongitude = Number.NaN;
    if (!isBack && isStillAway) this.#restAt(motion, away, awayMeters);
    else if (!isBack || fix.timeMs - timeMs > MAX_AWAY_MS) this.#leave(motion, away, awayMeters);
    return true;
  }

  /** Takes a fix that leaves the vehicle at its place. False, with nothing changed, if it does not. */
  #stays(motion: Motion, fix: Fix, hopMeters: number): boolean {
    const isBrisk = hopMeters >= metersAt(MOVING_KMH, fix.timeMs - motion.lastMs);
    const { placeLatitude, placeLongitude } = motion;
    if (!this.#hasRested(motion, fix) && (isBrisk || hopMeters >= WANDER_METERS)) {
      // It is driving, perhaps the last stretch to where it will park.
      const isAtPlace = placeLatitude === motion.lastLatitude && placeLongitude === motion.lastLongitude;
      const meters = isAtPlace ? hopMeters : metersFromPlace(motion, fix);
      if (meters > this.#stopMeters) return false;
      if (isAtPlace || meters > metersFromPlace(motion, lastFixOf(motion))) {
        drive(motion, fix, hopMeters);
        if (isBrisk) arrive(motion, fix);
        else parkDuringHop(motion, fix);
        return true;
      }
    }
    if (motion.isStopped !== 1) settle(motion, fix.timeMs);
    if (metersFromPlace(motion, fix) > this.#stopMeters) {
      motion.placeLatitude = placeLatitude;
      motion.placeLongitude = placeLongitude;
      return false;
    }
    believe(motion, fix);
    if (motion.isStopped !== 1 && fix.timeMs - motion.arrivedMs >= this.#stopMs) this.#beginStop(motion);
    return true;
  }

  #hasRested(motion: Motion, next: Fix): boolean {
    return motion.arrivedMs < motion.lastMs || next.timeMs - motion.lastMs >= this.#stopMs;
  }

  /** A receiver's first fix is often far off. So if the vehicle stands at its second, it has made no trip. */
  #restAt(motion: Motion, fix: Fix, hopMeters: number): void {
    const hasOneFix =
      Number.isNaN(motion.tripStartMs) && motion.tripMeters === 0 && !this.#hasRested(motion, fix);
    if (hasOneFix && !(motion.lastSpeedKmh >= MOVING_KMH)) startPlace(motion, fix);
    else this.#leave(motion, fix, hopMeters);
  }

  #leave(motion: Motion, fix: Fix, hopMeters: number): void {
    const isSilence = fix.timeMs - motion.lastMs >= this.#stopMs;
    const hasRested = this.#hasRested(motion, fix);
    const unseenMs = Math.round((3.6 * hopMeters) / UNSEEN_KMH) * 1000;
    const wokeMs = Math.max(motion.lastMs, fix.timeMs - unseenMs);
    const hasSlept = isSilence && motion.isStopped !== 1 && this.#endTripAtSleep(motion, wokeMs, hopMeters);
    if (!Number.isNaN(motion.tripStartMs)) {
      if (motion.arrivedMs < motion.lastMs) motion.tripMeters += metersFromArrival(motion);
      drive(motion, fix, hopMeters);
    } else if (hasRested) {
      const isUnseen = hasSlept || (isSilence && motion.isStopped === 1);
      const earliestMs = motion.arrivedMs + (motion.isStopped === 1 ? this.#stopMs : 0);
      const leftMs = isUnseen ? wokeMs : Math.max(earliestMs, leftAtMs(motion, fix, hopMeters));
      if (motion.isStopped === 1) this.#endStop(motion, leftMs);
      motion.tripMeters = isJump(motion, fix, hopMeters) ? 0 : metersFromPlace(motion, fix) - hopMeters;
      motion.maxSpeedKmh = Number.NaN;
      this.#beginTrip(motion, leftMs, fix, hopMeters);
    } else this.#beginTrip(motion, leftAtMs(motion, fix, hopMeters), fix, hopMeters);
    startPlace(motion, fix);
  }

  /** Tells whether a silence, after which the vehicle is elsewhere, was a tracker's sleep and not a lost signal. */
  #endTripAtSleep(motion: Motion, wokeMs: number, hopMeters: number): boolean {
    const isOff = motion.lastIgnition === 0;
    if (wokeMs - motion.lastMs < Math.max(this.#stopMs, isOff ? 0 : SLEEP_MS)) return false;
    settle(motion, wokeMs);
    // Of one that vanished while it drove, nobody knows where it stood.
    if (isOff || hopMeters <= WAKING_METERS || !(motion.lastSpeedKmh >= MOVING_KMH)) this.#beginStop(motion);
    else this.#endTrip(motion);
    return true;
  }

  #beginTrip(motion: Motion, startMs: number, fix: Fix, hopMeters: number): void {
    motion.tripStartMs = startMs;
    motion.fromLatitude = motion.placeLatitude;
    motion.fromLongitude = motion.placeLongitude;
    drive(motion, fix, hopMeters);
    this.#listener.onTrip(motion, Infinity);
  }

  #endTrip(motion: Motion): void {
    if (!Number.isNaN(motion.tripStartMs)) this.#listener.onTrip(motion, motion.arrivedMs);
    motion.tripStartMs = Number.NaN;
  }

  #beginStop(motion: Motion): void {
    this.#endTrip(motion);
    motion.isStopped = 1;
    this.#listener.onStop(motion, Infinity);
  }

  #endStop(motion: Motion, endMs: number): void {
    motion.idleMs = Math.min((motion.idleMs || 0) - idleAfter(motion, endMs), endMs - motion.arrivedMs);
    this.#listener.onStop(motion, endMs);
    motion.isStopped = 0;
  }
}

/** Makes the place the mean of where the vehicle has been since it arrived. Each fix holds until the next. */
function settle(motion: Motion, untilMs: number): void {
  const share = (untilMs - motion.lastMs) / (untilMs - motion.arrivedMs) || 0;
  const { placeLatitude: latitude, placeLongitude: longitude } = motion;
  motion.placeLatitude = rounded(latitude + share * (motion.lastLatitude - latitude));
  motion.placeLongitude = rounded(
    wrapLongitude(longitude + share * wrapLongitude(motion.lastLongitude - longitude)),
  );
}

/** The last fix near a place may be on the way out already. The speed of the next hop then tells since when. */
function leftAtMs(motion: Motion, fix: Fix, hopMeters: number): number {
  const meters = metersFromPlace(motion, lastFixOf(motion));
  if (meters < WANDER_METERS) return motion.lastMs;
  const leavingMs = Math.round((meters * (fix.timeMs - motion.lastMs)) / hopMeters / 1000) * 1000;
  return motion.lastMs - Math.min(leavingMs || 0, MAX_LEAVING_MS);
}

function drive(motion: Motion, fix: Fix, hopMeters: number): void {
  const elapsedMs = fix.timeMs - motion.lastMs;
  const isReal = !isJump(motion, fix, hopMeters);
  motion.tripMeters += isReal ? hopMeters : metersAt(motion.lastSpeedKmh || 0, elapsedMs);
  const isMeasurable = isReal && hopMeters >= WANDER_METERS && Number.isNaN(motion.lastSpeedKmh);
  const kmh = fix.speedKmh >= 0 || !isMeasurable ? fix.speedKmh : hopMeters / metersAt(1, elapsedMs);
  if (kmh > (motion.maxSpeedKmh || 0)) motion.maxSpeedKmh = kmh;
}

function isJump(motion: Motion, fix: Fix, hopMeters: number): boolean {
  const statedKmh = Math.max(fix.speedKmh || 0, motion.lastSpeedKmh || 0);
  const kmh = Math.max(JUMP.kmh, JUMP.statedSpeedRoom * statedKmh);
  return hopMeters > JUMP.noiseMeters + metersAt(kmh, fix.timeMs - motion.lastMs);
}

function startPlace(motion: Motion, fix: Fix): void {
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

function awayFixOf({ awayMs: timeMs, awayLatitude: latitude, awayLongitude: longitude }: Motion): Fix {
  return { timeMs, latitude, longitude, speedKmh: Number.NaN, accuracyMeters: Number.NaN };
}

type Spot = Pick<Fix, 'latitude' | 'longitude'>;

function lastFixOf({ lastLatitude: latitude, lastLongitude: longitude }: Motion): Spot {
  return { latitude, longitude };
}

function metersFromPlace(motion: Motion, { latitude, longitude }: Spot): number {
  return metersBetween(motion.placeLatitude, motion.placeLongitude, latitude, longitude);
}

function metersFromLast(motion: Motion, { latitude, longitude }: Spot): number {
  return metersBetween(motion.lastLatitude, motion.lastLongitude, latitude, longitude);
}

/** A short wait counts as one straight line, so that its drift adds nothing. */
function metersFromArrival(motion: Motion): number {
  return metersFromLast(motion, { latitude: motion.arrivalLatitude, longitude: motion.arrivalLongitude });
}

/** Many trackers round their times to a second, so no hop is taken to be quicker. */
function metersAt(kmh: number, elapsedMs: number): number {
  return (kmh * Math.max(1000, elapsedMs)) / 3600;
}

function rounded(degrees: number): number {
  return Math.round(degrees * 1e7) / 1e7;
}
