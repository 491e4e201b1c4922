import type { StopRule } from '../../schemas/trip.ts';
import type { Fix } from '../geofence/stay.ts';
import { awayFixOf, isBelievable, isTooCoarse, setAwayFix, verdictOn } from './doubt.ts';
import { drive, isJump, metersFromLast, metersFromPlace } from './hops.ts';
import { idleAfter, idleUntil, MOVING_KMH, noteIgnition } from './idling.ts';
import { Motion } from './motion.ts';
import { hasRested, leftAtMs, metersFromArrival, settle, startPlace, staysAtPlace } from './place.ts';
import { isSleep, passedTwice, sleptAtPlace, wokeAtMs } from './silence.ts';

/** Is told of each trip and stop as it begins, with an infinite end, and again as it ends. The rest is in the motion. */
export interface LegListener {
  onTrip(motion: Motion, endMs: number): void;
  onStop(motion: Motion, endMs: number): void;
}

/** A fix from further back than this shows that the clock was wrong before. */
const MAX_STEP_BACK_MS = 60_000;

/** Finds trips and stops in a vehicle's fixes, which it takes in time order. docs/trips.md gives the rules in words. */
export class Detector {
  readonly #stopMs: number;
  readonly #rule: StopRule;
  readonly #listener: LegListener;

  constructor(rule: StopRule, listener: LegListener) {
    this.#stopMs = 1000 * rule.seconds;
    this.#rule = rule;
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
    if (away && !isJump(motion, away, metersFromLast(motion, away))) this.#restAt(presumed, away);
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
    const rule = this.#rule;
    const hopMeters = metersFromLast(motion, fix);
    const mayStay = ignition === 0 || !passedTwice(motion, fix, hopMeters, rule);
    if (mayStay && staysAtPlace(motion, fix, hopMeters, rule)) {
      if (motion.isStopped !== 1 && fix.timeMs - motion.arrivedMs >= this.#stopMs) this.#beginStop(motion);
    } else if (isBelievable(motion, fix, hopMeters, ignition, rule)) this.#leave(motion, fix, hopMeters);
    else setAwayFix(motion, fix);
  }

  /** False for a fix that only repeats what is known, or what is in doubt. Otherwise it ends the doubt. */
  #isNews(motion: Motion, fix: Fix): boolean {
    if (isTooCoarse(motion, fix)) return false;
    const away = awayFixOf(motion);
    if (!away) return true;
    const verdict = verdictOn(away, motion, fix, this.#rule);
    if (verdict === 'open') return false;
    setAwayFix(motion, undefined);
    if (verdict === 'rested') this.#restAt(motion, away);
    else if (verdict === 'passed') this.#leave(motion, away, metersFromLast(motion, away));
    return true;
  }

  /** A receiver's first fix is often far off. So if the vehicle stands at its second, it has made no trip. */
  #restAt(motion: Motion, fix: Fix): void {
    const hasOneFix =
      Number.isNaN(motion.tripStartMs) && motion.tripMeters === 0 && !hasRested(motion, fix, this.#rule);
    if (hasOneFix && !(motion.lastSpeedKmh >= MOVING_KMH)) startPlace(motion, fix);
    else this.#leave(motion, fix, metersFromLast(motion, fix));
  }

  #leave(motion: Motion, fix: Fix, hopMeters: number): void {
    const isSilence = fix.timeMs - motion.lastMs >= this.#stopMs;
    const wokeMs = wokeAtMs(motion, fix, hopMeters);
    const hasSlept = motion.isStopped !== 1 && isSleep(motion, wokeMs, this.#rule);
    if (hasSlept) {
      settle(motion, wokeMs);
      if (sleptAtPlace(motion, hopMeters)) this.#beginStop(motion);
      else this.#endTrip(motion);
    }
    if (!Number.isNaN(motion.tripStartMs)) {
      if (motion.arrivedMs < motion.lastMs) motion.tripMeters += metersFromArrival(motion);
      drive(motion, fix, hopMeters);
    } else if (hasRested(motion, fix, this.#rule)) {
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
