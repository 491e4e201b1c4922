import { NO_OWNER } from '../../../schemas/keys.ts';
import { MAP_HISTORY_LIMITS, type UnjudgedFences, type UnjudgedQuery } from '../../../schemas/map-history.ts';
import { POSITIONS } from '../../../schemas/records/position.ts';
import { VISITS } from '../../../schemas/records/visit.ts';
import { type Access, actingAs, maySee } from '../../access/access.ts';
import { Pacer } from '../../concurrency/pacer.ts';
import type { LiveFence } from '../../fences/live-fence.ts';
import { profileOf } from '../../geofence/repair/stored-rows.ts';
import { allMatches, historySearch } from '../../history/history.ts';
import { judgedSinceMs } from '../../history/judged-since.ts';
import { readTimeRange } from '../../search/filters.ts';
import type { Context } from '../../stream/context.ts';
import { stopSearch } from '../../trips/search.ts';

/** A margin can make a visit start some positions after the first one inside its fence. */
const ENTRY_SLACK_MS = 5 * 60_000;

/** The key's `watch` fences that a vehicle was in before they were drawn, and that no look-back has covered. */
export async function findUnjudgedFences(
  context: Context,
  access: Access,
  query: UnjudgedQuery,
): Promise<UnjudgedFences> {
  await context.syncCatalogue();
  const range = readTimeRange(query, context.settings.timeZone);
  const vehicleId = [query.vehicleId];
  if ((await judgedSinceMs(context, access, { vehicleId }, range)) === undefined) return { items: [] };
  const { enteredAtMs, isPartial } = await fencesEnteredEarly(context, access, query);
  // Positions that were uploaded after a fence was drawn have been judged by it, however old they are.
  const visits = historySearch(context, access, VISITS, { ...query, vehicleId, type: 'visit' });
  for await (const { fenceOwner = NO_OWNER, fenceId, start } of allMatches(visits)) {
    const fence = context.catalogue.fence(fenceOwner, fenceId);
    if (fence && Date.parse(start) <= (enteredAtMs.get(fence) ?? 0) + ENTRY_SLACK_MS)
      enteredAtMs.delete(fence);
  }
  const items: UnjudgedFences['items'] = [];
  for (const { id, definition } of enteredAtMs.keys()) {
    const { owner, name } = definition;
    if ((await judgedSinceMs(context, actingAs(access, owner), { fenceId: id }, range)) === undefined)
      continue;
    if (items.length === MAP_HISTORY_LIMITS.fences) return { items, isPartial: true };
    items.push({ id, owner, name });
  }
  return isPartial ? { items, isPartial } : { items };
}

/** With the first time that the vehicle was in each. */
async function fencesEnteredEarly(
  context: Context,
  access: Access,
  { vehicleId, from, to }: UnjudgedQuery,
): Promise<{ enteredAtMs: Map<LiveFence, number>; isPartial: boolean }> {
  const given = { vehicleId: [vehicleId], from, to };
  const enteredAtMs = new Map<LiveFence, number>();
  const pacer = new Pacer();
  let count = 0;
  // A vehicle that was parked all day may have no position in it.
  const stops = allMatches(stopSearch(context, access, given));
  for (const places of [stops, allMatches(historySearch(context, access, POSITIONS, given))]) {
    for await (const place of places) {
      if (++count > MAP_HISTORY_LIMITS.positions) return { enteredAtMs, isPartial: true };
      if ('stray' in place && place.stray) continue;
      const { latitude, longitude } = place;
      const timeMs = Date.parse('start' in place ? place.start : place.timestamp);
      const box = { west: longitude, east: longitude, south: latitude, north: latitude };
      for (const fence of context.catalogue.scopes.near(vehicleId, profileOf(place), box)) {
        const isLater = hasVisits(fence) && fence.createdAtMs > timeMs && maySee(access, fence.owner);
        if (isLater && fence.shape.contains(latitude, longitude))
          enteredAtMs.set(fence, Math.min(timeMs, enteredAtMs.get(fence) ?? Infinity));
      }
      if (pacer.isDue()) await pacer.pause();
    }
  }
  return { enteredAtMs, isPartial: false };
}

function hasVisits({ rule, kind }: LiveFence): boolean {
  return rule === 'watch' && kind !== 'everywhere';
}
