import type { StoredPosition } from '../../../schemas/position.ts';
import { type Spot, spotOf } from '../map/mercator.ts';

/** As for visits, a silence that is longer than this says nothing of how the vehicle moved. */
const MIN_GAP_MS = 5 * 60_000;

export interface TrackPoint extends Spot {
  timeMs: number;
  speedKmh?: number;
}

export interface TrackPlace extends TrackPoint {
  /** That of its last position by then. */
  index: number;
  /** Set in a gap: when the next position comes. */
  silentUntilMs?: number;
}

/** Adds later positions to a track, without the strays. */
export function extendTrack(
  points: readonly TrackPoint[],
  positions: readonly StoredPosition[],
): TrackPoint[] {
  const track = [...points];
  for (const { longitude, latitude, timestamp, speed, stray } of positions) {
    if (stray) continue;
    const { x, y } = spotOf(longitude, latitude);
    // A track that crosses 180° carries on past it.
    const turns = Math.round((track.at(-1)?.x ?? x) - x);
    track.push({ x: x + turns, y, timeMs: Date.parse(timestamp), speedKmh: speed });
  }
  return track;
}

export function isGap(from: TrackPoint, to: TrackPoint): boolean {
  return to.timeMs - from.timeMs > MIN_GAP_MS;
}

/** Where the vehicle was at a time. Through a gap, it stays where it was last heard from. */
export function placeAt(points: readonly TrackPoint[], timeMs: number): TrackPlace {
  const index = Math.max(
    0,
    points.findLastIndex((point) => point.timeMs <= timeMs),
  );
  const [from, to = from] = [points[index], points[index + 1]];
  if (isGap(from, to) && timeMs > from.timeMs)
    return { ...from, speedKmh: undefined, index, silentUntilMs: to.timeMs };
  const share = Math.max(0, Math.min(1, (timeMs - from.timeMs) / (to.timeMs - from.timeMs || 1)));
  return { ...from, x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share, index };
}
