import { signal } from '@preact/signals';
import type { Visit } from '../../../schemas/alert.ts';
import { LIMITS } from '../../../schemas/limits.ts';
import type { Position } from '../../../schemas/position.ts';
import type { Page } from '../../../schemas/query.ts';
import { api } from '../client/api.ts';
import { type Spot, spotOf } from '../map/mercator.ts';
import { dayRange } from '../text/days.ts';

/** More than a day of one position a second. */
const MAX_POSITIONS = 100_000;

export interface TrackPoint extends Spot {
  timeMs: number;
  speedKmh?: number;
}

export interface Day {
  points: TrackPoint[];
  visits: Visit[];
  isPartial: boolean;
}

/** The day that the map shows in place of the present. */
export const playback = signal<Day>();
export const playheadMs = signal(0);

export async function loadDay(vehicleId: string, date: string, signal: AbortSignal): Promise<Day> {
  const query = { vehicleId, ...dayRange(date, date), limit: LIMITS.pageSize };
  const visits = await api<Page<Visit>>('visits', { query, signal });
  const points: TrackPoint[] = [];
  let cursor: string | undefined;
  do {
    const page = await api<Page<Position>>('positions', { query: { ...query, cursor }, signal });
    for (const { longitude, latitude, timestamp, speed } of page.items) {
      const { x, y } = spotOf(longitude, latitude);
      // A track that crosses 180° carries on past it.
      const turns = Math.round((points.at(-1)?.x ?? x) - x);
      points.push({ x: x + turns, y, timeMs: Date.parse(timestamp), speedKmh: speed });
    }
    cursor = page.next ?? undefined;
  } while (cursor && points.length < MAX_POSITIONS);
  return { points, visits: visits.items, isPartial: cursor !== undefined || visits.next !== null };
}

/** Where the vehicle was at a time, and the index of its last position by then. */
export function placeAt(points: readonly TrackPoint[], timeMs: number): TrackPoint & { index: number } {
  const index = Math.max(
    0,
    points.findLastIndex((point) => point.timeMs <= timeMs),
  );
  const [from, to = from] = [points[index], points[index + 1]];
  const share = Math.max(0, Math.min(1, (timeMs - from.timeMs) / (to.timeMs - from.timeMs || 1)));
  return { ...from, x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share, index };
}
