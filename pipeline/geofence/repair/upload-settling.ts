import type { Visit } from '../../../schemas/alert.ts';
import type { StoredPosition } from '../../../schemas/position.ts';

/** A gap this many times the usual one is taken for positions that have yet to arrive. */
const HOLE_RATIO = 2.5;
/** Parts can overtake each other, so between them even one missing position is a hole. */
const HOLE_RATIO_IN_PARTS = 1.5;
const PARTS_THAT_SHOW_A_DIRECTION = 6;
const QUIET_AFTER_ONE_PART_MS = 3000;
const QUIET_BETWEEN_PARTS_MS = 10_000;
/** Late positions that arrive further apart than this are separate uploads. */
const MAX_PART_SPACING_MS = 65_000;
const QUIET_PER_SPACING = 1.5;

/**
 * Tells when a visit that rests on the positions between two places of a track may be reported. A backlog comes in
 * parts, from either end, and an alert cannot be taken back. So a hole makes it wait until the upload has gone quiet.
 */
export function settledAtMs(
  track: readonly StoredPosition[],
): (fromPlace: number, toPlace: number) => number {
  const times = track.map((position) => Date.parse(position.timestamp));
  // The first gap is NaN, which counts as a hole.
  const gapsMs = times.map((timeMs, place) => timeMs - times[place - 1]);
  const besideLate = gapsMs.filter(
    (gapMs, place) => gapMs > 0 && (track[place].late || track[place - 1].late),
  );
  const usualMs = besideLate.sort((a, b) => a - b)[Math.floor((besideLate.length - 1) / 2)];
  const receipts = [...new Set(track.flatMap(({ receivedAt }) => receivedAt ?? []))].sort().map(Date.parse);
  const [beforeMs, latestMs] = [receipts.at(-2) ?? 0, receipts.at(-1) ?? 0];
  const spacingMs = latestMs - beforeMs;
  const isInParts = spacingMs < MAX_PART_SPACING_MS;
  const quietMs = isInParts
    ? Math.max(QUIET_BETWEEN_PARTS_MS, QUIET_PER_SPACING * spacingMs)
    : QUIET_AFTER_ONE_PART_MS;
  const widestMs = usualMs * (isInParts ? HOLE_RATIO_IN_PARTS : HOLE_RATIO);
  const holes = gapsMs.map((gapMs) => !(gapMs <= widestMs));
  holes.fill(true, ...doubtfulGaps(track, receipts));
  return (fromPlace, toPlace) =>
    holes.slice(fromPlace + 1, toPlace + 1).includes(true) ? latestMs + quietMs : 0;
}

/**
 * Positions that arrive one by one do not show the usual gap, so a gap of any length may yet be filled. Once they
 * keep to one direction, only the gap ahead of them can be. A gap goes by the place that follows it.
 */
function doubtfulGaps(track: readonly StoredPosition[], receipts: number[]): [from: number, before: number] {
  const receivedMs = track.map(({ receivedAt }) => Date.parse(receivedAt ?? ''));
  const places = receipts.slice(-PARTS_THAT_SHOW_A_DIRECTION).map((atMs) => receivedMs.indexOf(atMs));
  const latest = places.at(-1);
  if (latest === undefined || latest !== receivedMs.lastIndexOf(receivedMs[latest])) return [0, 0];
  const directions = new Set(places.slice(1).map((place, index) => Math.sign(place - places[index])));
  if (places.length < PARTS_THAT_SHOW_A_DIRECTION || directions.size > 1) return [0, track.length];
  return directions.has(1) ? [latest + 1, latest + 2] : [latest, latest + 1];
}

/** Whether a stored visit already tells of this one, so that another pair of alerts would break their alternation. */
export function isKnown(found: Visit, stored: Visit): boolean {
  if (found.fenceId !== stored.fenceId || found.fenceOwner !== stored.fenceOwner) return false;
  // ISO times in UTC sort as text.
  const overlaps = stored.start < (found.end as string) && (stored.end === null || found.start < stored.end);
  return overlaps || stored.start === found.start;
}
