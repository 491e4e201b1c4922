import type { Alert } from '../../../schemas/alert.ts';
import type { StoredPosition } from '../../../schemas/position.ts';
import { ALERTS, visitId } from '../../../schemas/records/alert.ts';
import { writeFenceLabel } from '../../../schemas/records/fence-label.ts';
import { POSITIONS } from '../../../schemas/records/position.ts';
import { closesVisit, opensVisit } from '../../../schemas/records/visit.ts';
import type { LiveFence } from '../../fences/live-fence.ts';
import { scanHistory } from '../../history/scan-history.ts';
import type { History, Query } from '../../ports/history.ts';
import type { Context } from '../../stream/context.ts';
import { Redrawn } from './redrawn.ts';
import type { Stretch } from './retrace.ts';
import { timeOf } from './stored-rows.ts';

const ALERTS_LOOKED_AT = { before: 64, after: 1000 };
const [FIRST_PAGE, LARGEST_PAGE] = [16, 1024];

/**
 * A part of a track over which none of the vehicle's fences was drawn anew. An edit falls after the last position that
 * had arrived by then. So a late position is judged like the next one that came on time, as it would be in order.
 */
export interface Era {
  /** The time of its first position is no earlier than this. */
  fromMs: number;
  /** The time of its last position; infinite if it is the present. */
  throughMs: number;
  /** When its positions were judged, and when the edit that ends it was made, on our clock. */
  judgedAtMs: number;
  endedAtMs: number;
  /** By the present version of each fence that was drawn otherwise then. */
  drawings: Map<LiveFence, LiveFence>;
}

/** The era in which the stretch begins, from `leadInMs` on if it began by then. Undefined if no edit has come since. */
export async function eraOf(context: Context, stretch: Stretch, leadInMs: number): Promise<Era | undefined> {
  const { history, store } = context.runtime;
  const { vehicleId, profile } = stretch;
  const redrawn = await Redrawn.of(context.catalogue).since(store, leadInMs, vehicleId, profile);
  if (redrawn.size === 0) return undefined;
  for (let fromMs = leadInMs; ; ) {
    const first = await firstOnTime(history, { vehicleId, fromMs });
    const judgedAtMs = first ? await arrivalMs(history, first) : Infinity;
    const era: Era = { fromMs, throughMs: Infinity, judgedAtMs, endedAtMs: Infinity, drawings: new Map() };
    for (const [fence, formers] of redrawn) {
      const next = [...formers, fence].findIndex(({ drawnAtMs }) => drawnAtMs > judgedAtMs);
      if (next > 0) era.drawings.set(fence, formers[next - 1]);
      if (next >= 0) era.endedAtMs = Math.min(era.endedAtMs, (formers[next] ?? fence).drawnAtMs);
    }
    if (first && era.endedAtMs < Infinity)
      era.throughMs = await lastTimeBefore(history, first, era.endedAtMs);
    if (era.throughMs >= stretch.fromMs) return era;
    fromMs = era.throughMs + 1;
  }
}

/** The history does not say when a position arrived on time. But that was after it was made, and after earlier alerts. */
async function arrivalMs(history: History, position: StoredPosition): Promise<number> {
  const timeMs = timeOf(position);
  const query = { vehicleId: position.vehicleId, toMs: timeMs + 1, descending: true, superseded: true };
  const alerts = await scanHistory(history, ALERTS, { ...query, limit: ALERTS_LOOKED_AT.before });
  const earlier = alerts.filter((alert) => !alert.late && followedFromMs(alert) <= timeMs);
  return Math.max(timeMs, ...earlier.map(({ createdAt }) => Date.parse(createdAt)));
}

/** The time of the last position from `first` on that arrived before an edit. */
async function lastTimeBefore(history: History, first: StoredPosition, editedAtMs: number): Promise<number> {
  const span = { vehicleId: first.vehicleId, fromMs: timeOf(first), toMs: editedAtMs };
  const alerts = await scanHistory(history, ALERTS, {
    ...span,
    superseded: true,
    limit: ALERTS_LOOKED_AT.after,
  });
  const later = alerts.filter(({ late, createdAt }) => !late && Date.parse(createdAt) >= editedAtMs);
  const toMs = Math.min(editedAtMs, ...later.map(followedFromMs));
  return timeOf((await firstOnTime(history, { ...span, toMs, descending: true })) ?? first);
}

/** The positions from this time on arrived with the alert or after it. An edit's alert is dated at an earlier one. */
function followedFromMs(alert: Alert): number {
  const { type, vehicleId, latitude = Number.NaN, longitude = Number.NaN } = alert;
  const timeMs = Date.parse(alert.timestamp);
  const fenceLabel = writeFenceLabel({ owner: alert.fenceOwner, id: alert.fenceId, name: alert.fenceName });
  const isByPosition = opensVisit(type)
    ? alert.visitId === visitId({ vehicleId, fenceLabel }, timeMs, latitude, longitude, 0)
    : closesVisit(type) && alert.reason === undefined;
  return isByPosition ? timeMs : timeMs + 1;
}

/** A stray is passed over, since only the positions after it show it to be one. */
async function firstOnTime(
  history: History,
  span: Omit<Query, 'limit'>,
): Promise<StoredPosition | undefined> {
  for (let query: Query = { ...span, limit: FIRST_PAGE }; ; ) {
    const { matches } = await history.search(POSITIONS, query);
    const found = matches.find(({ item }) => !item.late && !item.stray);
    if (found || matches.length < query.limit) return found?.item;
    query = { ...span, after: matches[matches.length - 1].key, limit: LARGEST_PAGE };
  }
}
