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

/** The positions of one request or file, in the order in which they were written. Most need only their times read. */
export interface Recording {
  timeMs: Float64Array;
  vehicles(): ArrayLike<string | number>;
  places(): { latitude: Float64Array; longitude: Float64Array };
}

/**
 * Finds the clocks that roll over or step back within a recording, and gives each such row's mended time. It must be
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

interface Fix {
  timeMs: number;
  latitude: number;
  longitude: number;
}

/** The rows of each vehicle whose time goes back, or leaps by years. */
function suspectTracks({ timeMs, vehicles }: Recording): number[][] {
  let latestMs = timeMs[0];
  let row = 1;
  for (; row < timeMs.length && !isBreak(latestMs, timeMs[row]); row++)
    latestMs = Math.max(latestMs, timeMs[row]);
  if (row >= timeMs.length) return [];
  const ids = vehicles();
  const lastRows = new Map<string | number, number>();
  const tracks = new Map<string | number, number[]>();
  for (row = 0; row < timeMs.length; row++) {
    if (isBreak(timeMs[lastRows.get(ids[row]) ?? row], timeMs[row])) tracks.set(ids[row], []);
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
  const meters = distanceMeters(from.latitude, from.longitude, to.latitude, to.longitude);
  return meters <= REACH.meters + (REACH.mps * elapsedMs) / 1000;
}
