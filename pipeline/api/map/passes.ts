import {
  MAP_HISTORY_LIMITS,
  type Pass,
  type Passes,
  type PassesQuery,
} from '../../../schemas/map-history.ts';
import { POSITIONS } from '../../../schemas/records/position.ts';
import { Refusal } from '../../../schemas/refusal.ts';
import { type Access, vehicleNameFor } from '../../access/access.ts';
import { Pacer } from '../../concurrency/pacer.ts';
import { MIN_GAP_MS } from '../../geofence/rules/gap.ts';
import { allMatches, historySearch } from '../../history/history.ts';
import type { Context } from '../../stream/context.ts';
import { isoTime } from '../../text/iso-text.ts';
import { stopSearch } from '../../trips/search.ts';

interface Span {
  vehicleId: string;
  startMs: number;
  /** Infinite for a stop that is under way. */
  endMs: number;
  hasStopped: boolean;
}

/**
 * Who was in an area, and when, latest first. Positions show those that drove through. Stops add those that stood there
 * and sent nothing.
 */
export async function findPasses(
  context: Context,
  access: Access,
  query: PassesQuery,
  limits: Record<'positions' | 'stops' | 'passes', number> = MAP_HISTORY_LIMITS,
): Promise<Passes> {
  await context.syncCatalogue();
  const given = { ...query, order: 'desc' as const };
  const positions = historySearch(context, access, POSITIONS, given);
  if (!positions.query.area)
    throw new Refusal('invalid', 'Give an area, such as near and radiusMeters.', 'near');
  const [seen, stopped] = await Promise.all([
    readSpans(allMatches(positions), limits.positions, ({ vehicleId, timestamp, stray }) => {
      const timeMs = Date.parse(timestamp);
      return stray ? undefined : { vehicleId, startMs: timeMs, endMs: timeMs, hasStopped: false };
    }),
    readSpans(allMatches(stopSearch(context, access, given)), limits.stops, ({ vehicleId, start, end }) => {
      return {
        vehicleId,
        startMs: Date.parse(start),
        endMs: end ? Date.parse(end) : Infinity,
        hasStopped: true,
      };
    }),
  ]);
  const spans = joinSpans([...seen.spans, ...stopped.spans]);
  const unlistedMs = spans[limits.passes]?.startMs ?? -Infinity;
  const sinceMs = Math.max(seen.unreadMs, stopped.unreadMs, unlistedMs) + 1;
  const items = spans
    .slice(0, limits.passes)
    .filter(({ endMs }) => endMs >= sinceMs)
    .map((span) => showPass(span, vehicleNameFor(context, access, span.vehicleId)));
  return sinceMs > -Infinity ? { items, since: isoTime(sinceMs) } : { items };
}

/** Takes items that come latest first. `unreadMs` is the time of the first that was past the limit. */
async function readSpans<Item>(
  items: AsyncIterable<Item>,
  limit: number,
  spanOf: (item: Item) => Span | undefined,
): Promise<{ spans: Span[]; unreadMs: number }> {
  const spans: Span[] = [];
  const pacer = new Pacer();
  for await (const item of items) {
    const span = spanOf(item);
    if (span && spans.length === limit) return { spans, unreadMs: span.startMs };
    if (span) spans.push(span);
    if (pacer.isDue()) await pacer.pause();
  }
  return { spans, unreadMs: -Infinity };
}

/** Joins those of a vehicle that have no gap between them, and gives the latest first. */
function joinSpans(spans: Span[]): Span[] {
  const joined: Span[] = [];
  const latest = new Map<string, Span>();
  for (const span of spans.sort((a, b) => a.startMs - b.startMs)) {
    const last = latest.get(span.vehicleId);
    if (last && span.startMs - last.endMs <= MIN_GAP_MS) {
      last.endMs = Math.max(last.endMs, span.endMs);
      last.hasStopped ||= span.hasStopped;
    } else {
      latest.set(span.vehicleId, span);
      joined.push(span);
    }
  }
  return joined.reverse();
}

function showPass({ vehicleId, startMs, endMs, hasStopped }: Span, vehicleName: string | undefined): Pass {
  return {
    vehicleId,
    vehicleName,
    start: isoTime(startMs),
    end: endMs === Infinity ? null : isoTime(endMs),
    hasStopped,
  };
}
