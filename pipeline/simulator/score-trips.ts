import type { Stop, Trip } from '../../schemas/trip.ts';
import type { Point } from '../geo/box.ts';
import { distanceMeters } from '../geo/distance.ts';
import type { Tracker, TrueFix } from './noisy-day.ts';

/** Every rest this long must be found. */
const LONG_REST_MS = 6 * 60_000;
/** A stop is real if the vehicle stayed this near for this long: the default rule, with room for noise and for a fix at each end. */
const REAL = { meters: 130, ms: 270_000 };

/** docs/trips.md explains the counts. */
export interface TripScore {
  longRests: number;
  missed: number;
  /** Long rests of which under six minutes were ever sent. */
  unsent: number;
  stops: number;
  invented: number;
  /** Real stops that go on into a lost stretch, in which the vehicle had left. */
  stretched: number;
  /** Along the true places of the positions that were sent. */
  trueMeters: number;
  /** Along those of the lost ones too. */
  wholeMeters: number;
  meters: number;
  /** The plain sum of hops, in time order. */
  hopMeters: number;
  parkedMeters: number;
  parkedHopMeters: number;
}

export function scoreTrips(
  trackers: readonly Tracker[],
  trips: readonly Trip[],
  stops: readonly Stop[],
): TripScore {
  const scores = trackers.map((tracker) => {
    const isOwn = ({ vehicleId }: Trip | Stop): boolean => vehicleId === tracker.vehicleId;
    return scoreTracker(tracker, trips.filter(isOwn), stops.filter(isOwn));
  });
  return addScores(scores);
}

export function addScores(scores: readonly TripScore[]): TripScore {
  const total = { ...scores[0] };
  for (const name of Object.keys(total) as (keyof TripScore)[])
    total[name] = scores.reduce((sum, score) => sum + score[name], 0);
  return total;
}

function scoreTracker({ truth, sent, isParked }: Tracker, trips: Trip[], stops: Stop[]): TripScore {
  const rests = runsOf(truth, (fix, first) => metersBetween(fix, first) === 0).filter(isLong);
  const seen = rests.map((rest) => rest.filter(({ isLost }) => !isLost)).filter(isLong);
  const meters = trips.reduce((sum, trip) => sum + (trip.distanceMeters ?? 0), 0);
  const verdicts = stops.map((stop) => verdictOn(stop, truth));
  const inOrder = sent.toSorted((a, b) => a.madeAtMs - b.madeAtMs);
  const hopMeters = lengthOf(inOrder.map(({ position }) => position));
  return {
    longRests: seen.length,
    missed: seen.filter((rest) => !stops.some((stop) => during(stop, rest).length > rest.length / 2)).length,
    unsent: rests.length - seen.length,
    stops: stops.length,
    invented: verdicts.filter((verdict) => verdict === 'invented').length,
    stretched: verdicts.filter((verdict) => verdict === 'stretched').length,
    trueMeters: lengthOf(truth.filter(({ isLost }) => !isLost)),
    wholeMeters: lengthOf(truth),
    meters: isParked ? 0 : meters,
    hopMeters: isParked ? 0 : hopMeters,
    parkedMeters: isParked ? meters : 0,
    parkedHopMeters: isParked ? hopMeters : 0,
  };
}

/** The day may end a moment after the vehicle came to rest, so an open stop need not be long. */
function verdictOn(stop: Stop, truth: readonly TrueFix[]): 'real' | 'stretched' | 'invented' {
  const fixes = during(stop, truth);
  const left = fixes.findIndex((fix) => metersBetween(fix, stop) > REAL.meters);
  if (left < 0) return stop.end === null || spanMs(fixes) >= REAL.ms ? 'real' : 'invented';
  return fixes[left].isLost && spanMs(fixes.slice(0, left)) >= REAL.ms ? 'stretched' : 'invented';
}

function during({ start, end }: Stop, fixes: readonly TrueFix[]): TrueFix[] {
  const [fromMs, toMs] = [Date.parse(start), end === null ? Infinity : Date.parse(end)];
  return fixes.filter(({ timeMs }) => timeMs >= fromMs && timeMs <= toMs);
}

function runsOf(
  fixes: readonly TrueFix[],
  continues: (fix: TrueFix, first: TrueFix) => boolean,
): TrueFix[][] {
  const runs: TrueFix[][] = [];
  for (const fix of fixes) {
    const run = runs.at(-1);
    if (run && continues(fix, run[0])) run.push(fix);
    else runs.push([fix]);
  }
  return runs;
}

function isLong(fixes: readonly TrueFix[]): boolean {
  return spanMs(fixes) >= LONG_REST_MS;
}

function spanMs(fixes: readonly TrueFix[]): number {
  return fixes.length === 0 ? 0 : fixes[fixes.length - 1].timeMs - fixes[0].timeMs;
}

function lengthOf(points: readonly Point[]): number {
  return points.slice(1).reduce((sum, point, index) => sum + metersBetween(points[index], point), 0);
}

function metersBetween(a: Point, b: Point): number {
  return distanceMeters(a.latitude, a.longitude, b.latitude, b.longitude);
}
