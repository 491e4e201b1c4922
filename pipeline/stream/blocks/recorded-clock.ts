import { distanceMeters } from '../../geo/distance.ts';
import { DAY_MS } from '../../text/day.ts';

/** GPS counts weeks in ten bits, so a receiver can be wrong by a multiple of this. */
export const ROLLOVER_MS = 1024 * 7 * DAY_MS;
/** Time zones and summer time move a clock by a multiple of this. */
export const ZONE_STEP_MS = 30 * 60_000;
/** A smaller step mixes too few positions to matter. */
const MIN_STEP_MS = 60_000;
/** Two fixes that are further apart than this allows are not on one track. */
const REACH = { meters: 200, mps: 50 };
const CONFLICTS = 3;
/** On each side of a step there must be a track. Rows that are merely shuffled have none. */
const STEADY = { fixes: 4, maxIntervalMs: 10 * 60_000 };
/** Some trackers round their times, to a minute at most. */
const ROUNDING_MS = 60_000;
const MIN_STUCK_FIXES = 3;

/** The positions of one request or file, in the order in which they were written. Most need only their times read. */
export interface Recording {
  timeMs: Float64Array;
  /** None of them was made later than this. */
  receivedAtMs: number;
  vehicles(): ArrayLike<string | number>;
  places(): { latitude: Float64Array; longitude: Float64Array };
}

/**
 * Finds the clocks that roll over, stick or step back within a recording, and gives each such row's mended time. It must be
 * done before sorting, which would put the later positions first, or mix two stretches of one track.
 */
export function mendRecordedClocks(recording: Recording): Map<number, number> {
  const { timeMs } = recording;
  const mended = new Map<number, number>();
  const suspects = suspectTracks(recording);
  if (suspects.length === 0) return mended;
  const { latitude, longitude } = recording.places();
  for (const rows of suspects) {
    const track = rows
      .filter((row) => !Number.isNaN(latitude[row]))
      .map((row) => ({ row, timeMs: timeMs[row], latitude: latitude[row], longitude: longitude[row] }));
    mendRollover(track);
    mendStuck(track, recording.receivedAtMs);
    mendStepsBack(track);
    for (const fix of track) if (fix.timeMs !== timeMs[fix.row]) mended.set(fix.row, fix.timeMs);
  }
  return mended;
}

/** How far to move a clock's times. A time zone's step is preferred, if it is within `toleranceMs`. */
export function roundedShiftMs(shiftMs: number, toleranceMs: number): number {
  const zoneMs = Math.round(shiftMs / ZONE_STEP_MS) * ZONE_STEP_MS;
  return Math.abs(shiftMs - zoneMs) < toleranceMs ? zoneMs : shiftMs;
}

/**
 * Whether a clock must have stuck, for a tracker with this usual interval to give one time at so many further places,
 * the last of them so many metres on. A rounded time is shared too, but not for as long.
 */
export function hasStuck(timeMs: number, intervalMs: number, placeCount: number, meters: number): boolean {
  const mayBeRounded =
    timeMs % ROUNDING_MS === 0 && meters <= reachMeters(ROUNDING_MS) && placeCount <= ROUNDING_MS / 1000;
  return placeCount >= MIN_STUCK_FIXES && placeCount * intervalMs > 2 * ROUNDING_MS && !mayBeRounded;
}

interface Fix {
  timeMs: number;
  latitude: number;
  longitude: number;
}

/** The rows of each vehicle whose time goes back, stands still, or leaps by years. */
function suspectTracks({ timeMs, vehicles }: Recording): number[][] {
  let latestMs = timeMs[0];
  let row = 1;
  let ids: ArrayLike<string | number> | undefined;
  for (; row < timeMs.length && !isBreak(latestMs, timeMs[row]); row++) {
    latestMs = Math.max(latestMs, timeMs[row]);
    if (timeMs[row] !== timeMs[row - 1]) continue;
    ids ??= vehicles();
    if (ids[row] === ids[row - 1]) break;
  }
  if (row >= timeMs.length) return [];
  ids ??= vehicles();
  const lastRows = new Map<string | number, number>();
  const tracks = new Map<string | number, number[]>();
  for (row = 0; row < timeMs.length; row++) {
    const lastMs = timeMs[lastRows.get(ids[row]) ?? -1];
    if (lastMs === timeMs[row] || isBreak(lastMs, timeMs[row])) tracks.set(ids[row], []);
    lastRows.set(ids[row], row);
  }
  for (row = 0; tracks.size > 0 && row < timeMs.length; row++) tracks.get(ids[row])?.push(row);
  return [...tracks.values()];
}

function isBreak(fromMs: number, toMs: number): boolean {
  return fromMs - toMs >= MIN_STEP_MS || toMs - fromMs > ROLLOVER_MS / 2;
}

/** The old times are mended if they then begin within a day after the others end. */
function mendRollover(track: Fix[]): void {
  const latestMs = track.reduce((latest, { timeMs }) => Math.max(latest, timeMs), 0);
  const mend = ({ timeMs }: Fix): number =>
    timeMs + Math.round((latestMs - timeMs) / ROLLOVER_MS) * ROLLOVER_MS;
  const old = track.filter((fix) => mend(fix) !== fix.timeMs);
  const gapMs = old.reduce((first, fix) => Math.min(first, mend(fix)), Number.POSITIVE_INFINITY) - latestMs;
  if (gapMs > 0 && gapMs <= DAY_MS) for (const fix of old) fix.timeMs = mend(fix);
}

/** Dates each run of places that share one time at the interval of the steady track before it, or else after it. */
function mendStuck(track: Fix[], receivedAtMs: number): void {
  for (let start = 0, end = 0; start < track.length; start = end) {
    const { timeMs } = track[start];
    while (end < track.length && track[end].timeMs === timeMs) end++;
    if (end - start <= MIN_STUCK_FIXES) continue;
    // A clock may stick at some time long past. The last fix with a right time then comes before the run.
    const last = start > 0 && track[start - 1].timeMs > timeMs ? start - 1 : start;
    const [from, next] = [track[last], track.at(end)];
    const before = track.slice(Math.max(0, last + 1 - STEADY.fixes), last + 1);
    const steady = [before, track.slice(end, end + STEADY.fixes)].find(isSteady);
    if (!steady) continue;
    const intervalMs = (steady[STEADY.fixes - 1].timeMs - steady[0].timeMs) / (STEADY.fixes - 1);
    const run = track.slice(last + 1, end);
    const moves = run.map((fix, at) => metersBetween(track[last + at], fix) > 0);
    const placeCount = moves.filter(Boolean).length;
    const untilMs = next && next.timeMs > from.timeMs ? next.timeMs : receivedAtMs;
    const isStuck =
      untilMs - from.timeMs > ROUNDING_MS &&
      isInReach(from, run[0], intervalMs) &&
      hasStuck(timeMs, intervalMs, placeCount, metersBetween(from, track[end - 1]));
    if (!isStuck) continue;
    const stepMs = Math.floor(Math.min(intervalMs, (untilMs - from.timeMs) / (placeCount + 1)));
    // A fix that is only repeated keeps one time, and so stays a repeat.
    for (const [at, fix] of run.entries()) fix.timeMs = track[last + at].timeMs + (moves[at] ? stepMs : 0);
  }
}

function mendStepsBack(track: Fix[]): void {
  let runStart = 0;
  for (let step = 1; step < track.length; step++) {
    const [last, first] = [track[step - 1], track[step]];
    if (first.timeMs >= last.timeMs) continue;
    const intervalMs = last.timeMs - track[Math.max(0, step - 2)].timeMs;
    const followsOn =
      step - runStart >= STEADY.fixes &&
      isBreak(last.timeMs, first.timeMs) &&
      isInReach(last, first, intervalMs) &&
      isSteady(track.slice(step - STEADY.fixes, step)) &&
      isSteady(track.slice(step, step + STEADY.fixes));
    let end = step + 1;
    while (followsOn && end < track.length && track[end].timeMs >= track[end - 1].timeMs) end++;
    if (!followsOn || !conflicts(track.slice(runStart, step), track.slice(step, end))) {
      runStart = step;
      continue;
    }
    const shiftMs = roundedShiftMs(last.timeMs + intervalMs - first.timeMs, intervalMs);
    // Once its own times are in order again, as after the hour that repeats in autumn, they are left as they are.
    for (let at = step; at < end && track[at].timeMs <= track[at - 1].timeMs; at++)
      track[at].timeMs += shiftMs;
  }
}

/** Whether several of the later fixes in a row are too far from the earlier ones of their time. Both are in time order. */
function conflicts(earlier: Fix[], later: Fix[]): boolean {
  let [at, count] = [0, 0];
  for (const fix of later) {
    while (at < earlier.length && earlier[at].timeMs < fix.timeMs) at++;
    if (at === earlier.length) return false;
    const around = earlier.slice(Math.max(0, at - 1), at + 1);
    count = around.every((other) => isInReach(other, fix, Math.abs(other.timeMs - fix.timeMs)))
      ? 0
      : count + 1;
    if (count === CONFLICTS) return true;
  }
  return false;
}

function isSteady(fixes: Fix[]): boolean {
  return (
    fixes.length === STEADY.fixes &&
    fixes.slice(1).every((fix, index) => {
      const elapsedMs = fix.timeMs - fixes[index].timeMs;
      return elapsedMs > 0 && elapsedMs <= STEADY.maxIntervalMs && isInReach(fixes[index], fix, elapsedMs);
    })
  );
}

function isInReach(from: Fix, to: Fix, elapsedMs: number): boolean {
  return metersBetween(from, to) <= reachMeters(elapsedMs);
}

function reachMeters(elapsedMs: number): number {
  return REACH.meters + (REACH.mps * elapsedMs) / 1000;
}

function metersBetween(from: Fix, to: Fix): number {
  return distanceMeters(from.latitude, from.longitude, to.latitude, to.longitude);
}
