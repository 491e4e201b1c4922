import { signal } from '@preact/signals';
import type { Visit } from '../../../schemas/alert.ts';
import { LIMITS } from '../../../schemas/limits.ts';
import type { StoredPosition } from '../../../schemas/position.ts';
import type { Page } from '../../../schemas/query.ts';
import type { Driving, Stop, Trip } from '../../../schemas/trip.ts';
import { api, type Query } from '../client/api.ts';
import { dayRange } from '../text/days.ts';
import { extendTrack, type TrackPoint } from './track.ts';

/** More than a day of one position a second. */
const MAX_POSITIONS = 100_000;
const MAX_SPANS = 5000;
/** A position can turn out to be a stray for about a minute, so those at the end of a track are read again. */
const UNSETTLED_MS = 2 * 60_000;

export interface Day {
  date: string;
  points: TrackPoint[];
  /** Its trips and stops, in order. */
  legs: (Trip | Stop)[];
  visits: Visit[];
  /** Undefined if it has no trip or stop. */
  totals?: Driving;
  isPartial: boolean;
}

/** The day that the map shows in place of the present. */
export const playback = signal<Day>();
export const playheadMs = signal(0);

/** Of the positions, it reads only those that `before` may lack. `isWanted` is asked between pages. */
export async function loadDay(
  vehicleId: string,
  date: string,
  isWanted: () => boolean,
  before?: Day,
): Promise<Day> {
  const query = { vehicleId, ...dayRange(date, date) };
  const rereadMs = Math.max(Date.parse(query.from), (before?.points.at(-1)?.timeMs ?? 0) - UNSETTLED_MS);
  const kept = before?.points.filter(({ timeMs }) => timeMs < rereadMs) ?? [];
  const from = new Date(rereadMs).toISOString();
  const [positions, trips, stops, visits, driving] = await Promise.all([
    readPages<StoredPosition>('positions', { ...query, from }, MAX_POSITIONS - kept.length, isWanted),
    readPages<Trip>('trips', query, MAX_SPANS, isWanted),
    readPages<Stop>('stops', query, MAX_SPANS, isWanted),
    readPages<Visit>('visits', query, MAX_SPANS, isWanted),
    api<Page<Driving>>('reports/driving', { query: { ...query, groupBy: 'vehicle' } }),
  ]);
  const legs = [...stops.items, ...trips.items].sort((a, b) => Date.parse(a.start) - Date.parse(b.start));
  // A backlog or an erasure has changed the part of the track that was kept.
  if (before && kept.length > 0 && (positions.items.length === 0 || idsOf(legs) !== idsOf(before.legs)))
    return loadDay(vehicleId, date, isWanted);
  return {
    date,
    points: extendTrack(kept, positions.items).slice(0, MAX_POSITIONS),
    legs,
    visits: visits.items,
    totals: driving.items[0],
    isPartial: [positions, trips, stops, visits].some(({ next }) => next !== null),
  };
}

/** Moves the playhead as near to a time as the day's positions go. */
export function seek({ points }: Day, time: string): void {
  if (points.length === 0) return;
  playheadMs.value = Math.max(
    points[0].timeMs,
    Math.min(points[points.length - 1].timeMs, Date.parse(time) || 0),
  );
}

function idsOf(legs: readonly { id: string }[]): string {
  return legs.map(({ id }) => id).join();
}

async function readPages<Item>(
  path: string,
  query: Query,
  limit: number,
  isWanted: () => boolean,
): Promise<Page<Item>> {
  const items: Item[] = [];
  let next: string | null = null;
  do {
    const page: Page<Item> = await api(path, {
      query: { ...query, limit: LIMITS.pageSize, cursor: next ?? undefined },
    });
    items.push(...page.items);
    next = page.next;
  } while (next && items.length < limit && isWanted());
  return { items, next };
}
