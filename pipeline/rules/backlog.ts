import type { Visit } from '../../schemas/alert.ts';
import type { StoredPosition } from '../../schemas/position.ts';

/** A gap this many times the usual one is taken for positions that have yet to arrive. */
const HOLE_RATIO = 2.5;
/** Parts can overtake each other, so between them even one missing position is a hole. */
const HOLE_RATIO_IN_PARTS = 1.5;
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
  for (const place of growingEnds(track, receipts, isInParts)) holes[place] = true;
  return (fromPlace, toPlace) =>
    holes.slice(fromPlace + 1, toPlace + 1).includes(true) ? latestMs + quietMs : 0;
}

/**
 * The gaps where an upload may go on, however short they are, each by the place that follows it: those at the ends
 * of its latest part, unless the part before adjoins there. A lone position may be the first of many parts.
 */
function growingEnds(track: readonly StoredPosition[], receipts: number[], isInParts: boolean): number[] {
  const receivedMs = track.map(({ receivedAt }) => Date.parse(receivedAt ?? ''));
  const latestMs = receipts[receipts.length - 1];
  const [first, last] = [receivedMs.indexOf(latestMs), receivedMs.lastIndexOf(latestMs)];
  if (first < 0 || (!isInParts && first !== last)) return [];
  const adjoins = (place: number): boolean => isInParts && receivedMs[place] === receipts.at(-2);
  return [...(adjoins(first - 1) ? [] : [first]), ...(adjoins(last + 1) ? [] : [last + 1])];
}

/** Whether a stored visit already tells of this one, so that another pair of alerts would break their alternation. */
export function isKnown(found: Visit, stored: Visit): boolean {
  if (found.fenceId !== stored.fenceId || found.fenceOwner !== stored.fenceOwner) return false;
  // ISO times in UTC sort as text.
  const overlaps = stored.start < (found.end as string) && (stored.end === null || found.start < stored.end);
  return overlaps || stored.start === found.start;
}
