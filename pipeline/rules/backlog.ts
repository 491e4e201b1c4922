import type { Visit } from '../../schemas/alert.ts';
import type { StoredPosition } from '../../schemas/position.ts';

/** A gap this many times the usual one is taken for positions that have yet to arrive. */
const HOLE_RATIO = 2.5;
const QUIET_AFTER_ONE_PART_MS = 3000;
const QUIET_BETWEEN_PARTS_MS = 10_000;

/**
 * Tells when the visit between two places of a track may be reported. A backlog comes in parts, from either end,
 * and an alert cannot be taken back. So a visit with a hole in or beside it waits until the upload has gone quiet.
 */
export function settledAtMs(
  track: readonly StoredPosition[],
): (firstPlace: number, lastPlace: number) => number {
  const times = track.map((position) => Date.parse(position.timestamp));
  // The first gap is NaN, which counts as a hole.
  const gapsMs = times.map((timeMs, place) => timeMs - times[place - 1]);
  const besideLate = gapsMs.filter(
    (gapMs, place) => gapMs > 0 && (track[place].late || track[place - 1].late),
  );
  const usualMs = besideLate.sort((a, b) => a - b)[Math.floor((besideLate.length - 1) / 2)];
  const receipts = [...new Set(track.flatMap(({ receivedAt }) => receivedAt ?? []))].sort().map(Date.parse);
  const [beforeMs, latestMs] = [receipts.at(-2) ?? 0, receipts.at(-1) ?? 0];
  const isInParts = latestMs - beforeMs < QUIET_BETWEEN_PARTS_MS;
  const quietAtMs = latestMs + (isInParts ? QUIET_BETWEEN_PARTS_MS : QUIET_AFTER_ONE_PART_MS);
  return (firstPlace, lastPlace) =>
    gapsMs.slice(firstPlace, lastPlace + 1).every((gapMs) => gapMs <= HOLE_RATIO * usualMs) ? 0 : quietAtMs;
}

/** Whether a stored visit already tells of this one, so that another pair of alerts would break their alternation. */
export function isKnown(found: Visit, stored: Visit): boolean {
  if (found.fenceId !== stored.fenceId || found.fenceOwner !== stored.fenceOwner) return false;
  // ISO times in UTC sort as text.
  const overlaps = stored.start < (found.end as string) && (stored.end === null || found.start < stored.end);
  return overlaps || stored.start === found.start;
}
