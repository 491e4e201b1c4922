import { MAP_HISTORY_LIMITS, type UnjudgedFences, type UnjudgedQuery } from '../../../schemas/map-history.ts';
import { POSITIONS } from '../../../schemas/records/position.ts';
import { type Access, actingAs, maySee } from '../../access/access.ts';
import { Pacer } from '../../concurrency/pacer.ts';
import type { LiveFence } from '../../fences/live-fence.ts';
import { profileOf } from '../../geofence/repair/stored-rows.ts';
import { allMatches, historySearch } from '../../history/history.ts';
import { judgedSinceMs } from '../../history/judged-since.ts';
import { readTimeRange } from '../../search/filters.ts';
import type { Context } from '../../stream/context.ts';
import { stopSearch } from '../../trips/search.ts';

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
  const { fences, isPartial } = await fencesEnteredEarly(context, access, query);
  const items: UnjudgedFences['items'] = [];
  for (const {
    id,
    definition: { owner, name },
  } of fences) {
    if ((await judgedSinceMs(context, actingAs(access, owner), { fenceId: id }, range)) === undefined)
      continue;
    if (items.length === MAP_HISTORY_LIMITS.fences) return { items, isPartial: true };
    items.push({ id, owner, name });
  }
  return isPartial ? { items, isPartial } : { items };
}

async function fencesEnteredEarly(
  context: Context,
  access: Access,
  { vehicleId, from, to }: UnjudgedQuery,
): Promise<{ fences: Set<LiveFence>; isPartial: boolean }> {
  const given = { vehicleId: [vehicleId], from, to };
  const fences = new Set<LiveFence>();
  const pacer = new Pacer();
  let count = 0;
  // A vehicle that was parked all day may have no position in it.
  const stops = allMatches(stopSearch(context, access, given));
  for (const places of [stops, allMatches(historySearch(context, access, POSITIONS, given))]) {
    for await (const place of places) {
      if (++count > MAP_HISTORY_LIMITS.positions) return { fences, isPartial: true };
      if ('stray' in place && place.stray) continue;
      const { latitude, longitude } = place;
      const timeMs = Date.parse('start' in place ? place.start : place.timestamp);
      const box = { west: longitude, east: longitude, south: latitude, north: latitude };
      for (const fence of context.catalogue.scopes.near(vehicleId, profileOf(place), box)) {
        const isLater = hasVisits(fence) && fence.createdAtMs > timeMs && maySee(access, fence.owner);
        if (isLater && fence.shape.contains(latitude, longitude)) fences.add(fence);
      }
      if (pacer.isDue()) await pacer.pause();
    }
  }
  return { fences, isPartial: false };
}

function hasVisits({ rule, kind }: LiveFence): boolean {
  return rule === 'watch' && kind !== 'everywhere';
}
