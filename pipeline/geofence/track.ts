import { MAX_METERS_PER_DEGREE, RADIANS_PER_DEGREE, wrapLongitude } from '../geo/ellipsoid.ts';
import type { Vehicle } from '../vehicles/vehicle.ts';
import { movingHopsAfter } from './rules/gap.ts';
import type { Fix } from './stay.ts';

export interface TrackFix extends Fix {
  heading: number;
}

/** A vehicle with fewer fixes than this has no track to jump off. */
const TRACK_FIXES = 3;
/** The longest that a jump waits. A vehicle that reports less often would wait in vain. */
export const MAX_WAIT_MS = 60_000;
/** A longer gap counts as this long in the usual interval, so that one outage is soon forgotten. */
const MAX_COUNTED_GAP_MS = 3 * MAX_WAIT_MS;
/** A vehicle is at rest while it stays this near to one place. */
export const REST_METERS = 60;
/** Many trackers round their times to this. */
const LEAST_SECONDS = 1;

// The rest were chosen on simulated and real tracks: see docs/accuracy.md.
const NOISE_METERS = { least: 40, most: 100 };
const PACE = { room: 1.3, keptPerFix: 0.9 };
const STATED_SPEED_ROOM = 1.1;
const MISS = { turnShare: 0.5, weight: 1 / 8 };
const MAX_UNCANCELLED_SHARE = 0.6;
const INTERVAL_WEIGHT = 1 / 3;

/** By whole degree. That is exact enough for a guess at where a vehicle should be, and quicker than Math.cos. */
const COSINES = Float64Array.from({ length: 451 }, (_, degrees) => Math.cos(degrees * RADIANS_PER_DEGREE));

/** The move from one fix to a later one, measured on a flat map. One object is refilled, since every position needs it. */
export class Move {
  elapsedMs = 0;
  meters = 0;
  /** How far it ends from where the stated speeds and headings lead. NaN if the fixes do not state them. */
  missMeters = 0;
  missEastMeters = 0;
  missNorthMeters = 0;
  /** How much of a miss a turn or a change of speed between the fixes could explain. */
  #turnMeters = 0;
  #seconds = 0;
  #statedMps = 0;
  #noiseMeters = 0;

  measure(from: TrackFix, to: TrackFix): this {
    const [east, north] = [metersEast(from, to), metersNorth(from, to)];
    this.elapsedMs = to.timeMs - from.timeMs;
    this.meters = Math.sqrt(east * east + north * north);
    this.#seconds = Math.max(LEAST_SECONDS, this.elapsedMs / 1000);
    this.#statedMps = (to.speedKmh || 0) / 3.6;
    const accuracyMeters = Math.max(from.accuracyMeters || 0, to.accuracyMeters || 0);
    this.#noiseMeters = Math.min(NOISE_METERS.most, Math.max(NOISE_METERS.least, accuracyMeters));
    this.missMeters = Number.NaN;
    if (!(from.heading + to.heading + from.speedKmh + to.speedKmh >= 0)) return this;
    // Each fix's velocity is taken to hold for half of the time.
    const fromMeters = (from.speedKmh / 7.2) * this.#seconds;
    const toMeters = (to.speedKmh / 7.2) * this.#seconds;
    const [fromEast, fromNorth] = [fromMeters * sine(from.heading), fromMeters * cosine(from.heading)];
    const [toEast, toNorth] = [toMeters * sine(to.heading), toMeters * cosine(to.heading)];
    this.missEastMeters = east - fromEast - toEast;
    this.missNorthMeters = north - fromNorth - toNorth;
    this.missMeters = Math.sqrt(this.missEastMeters ** 2 + this.missNorthMeters ** 2);
    this.#turnMeters = Math.sqrt((toEast - fromEast) ** 2 + (toNorth - fromNorth) ** 2);
    return this;
  }

  /** How far off the vehicle's track it ends, as a multiple of what is allowed. Up to 1, it is in line. */
  offTrack({ paceMps, usualMissMeters }: Vehicle): number {
    const reachMps = Math.max(PACE.room * paceMps, STATED_SPEED_ROOM * this.#statedMps);
    const byPace = this.meters / (this.#noiseMeters + reachMps * this.#seconds);
    // A tracker whose speeds or headings are wrong always misses, and so is allowed to.
    const allowedMeters = this.#noiseMeters + MISS.turnShare * this.#turnMeters + usualMissMeters;
    return Math.max(byPace, this.missMeters / allowedMeters || 0);
  }

  /** Whether it leaves the track of a vehicle whose next position should come soon enough to tell why. */
  isJump(vehicle: Vehicle): boolean {
    return (
      vehicle.fixCount >= TRACK_FIXES &&
      this.offTrack(vehicle) > 1 &&
      this.elapsedMs >= 0 &&
      this.#intervalMs(vehicle) <= MAX_WAIT_MS
    );
  }

  /** Makes it part of the vehicle's track. */
  addTo(vehicle: Vehicle, to: Fix): void {
    const usualMs = vehicle.intervalMs || this.#intervalMs(vehicle);
    const isRegular = this.elapsedMs <= 2 * usualMs && this.elapsedMs >= usualMs / 2;
    if (!isRegular || !isAtRest(vehicle, to)) {
      vehicle.restFromMs = to.timeMs;
      vehicle.restLatitude = to.latitude;
      vehicle.restLongitude = to.longitude;
    }
    vehicle.movingHops = movingHopsAfter(vehicle, this, to);
    vehicle.fixCount = Math.min(TRACK_FIXES, vehicle.fixCount + 1);
    if (!(this.elapsedMs >= 0)) return;
    vehicle.intervalMs = this.#intervalMs(vehicle);
    vehicle.paceMps = Math.max(PACE.keptPerFix * vehicle.paceMps, this.meters / this.#seconds);
    // Nothing can be reckoned across a long gap.
    if (this.missMeters >= 0 && this.elapsedMs <= MAX_WAIT_MS)
      vehicle.usualMissMeters = blend(vehicle.usualMissMeters, this.missMeters, MISS.weight);
  }

  #intervalMs({ intervalMs }: Vehicle): number {
    return blend(intervalMs, Math.min(this.elapsedMs, MAX_COUNTED_GAP_MS), INTERVAL_WEIGHT);
  }
}

/**
 * Whether the stated speeds and headings lead from the first fix to the last, though not to those between. A stray's
 * own speed and heading are often right, and they show how the vehicle turned meanwhile.
 */
export function missesCancel(fixes: readonly TrackFix[]): boolean {
  const moves = fixes.slice(1).map((fix, index) => new Move().measure(fixes[index], fix));
  const east = moves.reduce((sum, move) => sum + move.missEastMeters, 0);
  const north = moves.reduce((sum, move) => sum + move.missNorthMeters, 0);
  return Math.hypot(east, north) < MAX_UNCANCELLED_SHARE * Math.min(...moves.map((move) => move.missMeters));
}

type Place = Pick<Fix, 'latitude' | 'longitude'>;

/** Within about 1% for places near each other, away from the poles. */
export function roughMeters(from: Place, to: Place): number {
  return Math.sqrt(metersEast(from, to) ** 2 + metersNorth(from, to) ** 2);
}

function isAtRest({ restLatitude: latitude, restLongitude: longitude }: Vehicle, at: Place): boolean {
  return roughMeters({ latitude, longitude }, at) <= REST_METERS;
}

function metersEast(from: Place, to: Place): number {
  return wrapLongitude(to.longitude - from.longitude) * MAX_METERS_PER_DEGREE * cosine(Math.abs(to.latitude));
}

function metersNorth(from: Place, to: Place): number {
  return (to.latitude - from.latitude) * MAX_METERS_PER_DEGREE;
}

/** Of 0 to 360 degrees. */
function cosine(degrees: number): number {
  return COSINES[(degrees + 0.5) | 0];
}

function sine(degrees: number): number {
  return -cosine(degrees + 90);
}

/** A running average, which starts at its first value. */
function blend(average: number, value: number, weight: number): number {
  return Number.isNaN(average) ? value : average + weight * (value - average);
}
