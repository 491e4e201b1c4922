import type { LiveVehicle, VehicleQuery } from '../../schemas/live-vehicle.ts';
import type { Page } from '../../schemas/query.ts';
import type { Access } from '../access/access.ts';
import { compareIds } from '../collections/sorted-ids.ts';
import type { Catalogue } from '../fences/catalogue.ts';
import { type Box, boxContains } from '../geo/box.ts';
import type { Accept } from '../ports/cells.ts';
import { readArea, type SearchArea } from '../search/area.ts';
import { pageSize, readCursor, toPage } from '../search/paging.ts';
import type { Context } from '../stream/context.ts';
import { firstById, type LastPosition } from './last-position.ts';
import { idTest, passesAll, positionTests } from './live-search-filters.ts';
import { nearestPage } from './live-search-nearest.ts';
import { registeredAfter } from './live-search-registered.ts';
import { ownedBy, smallFleet } from './nearest.ts';
import { showVehicle } from './show-vehicle.ts';

/** By id or, with `near`, by distance. */
export async function searchVehicles(
  context: Context,
  access: Access,
  query: VehicleQuery,
): Promise<Page<LiveVehicle>> {
  await context.syncCatalogue();
  const { catalogue } = context;
  const area = readArea(context, access, query);
  const tests = positionTests(catalogue, query, area);
  const limit = pageSize(query);
  const accept = passesAll(tests, idTest(catalogue, query));
  if (area.center) return nearestPage(context, access, area, accept, limit, query.cursor);
  const afterId = readCursor(query.cursor, ['string'])?.[0] as string | undefined;
  const found =
    tests.length > 0
      ? showAll(catalogue, await listReported(context, access, area, afterId, limit + 1, accept))
      : await listKnown(context, access, query, afterId, limit + 1);
  return toPage(
    found.map((item) => ({ item, key: [item.vehicleId] })),
    limit,
  );
}

/** For the map: in no order, but the same ones from call to call when there are more than `limit`. */
export async function vehiclesInBox(
  context: Context,
  access: Access,
  box: Box,
  limit: number,
): Promise<LastPosition[]> {
  const fleet = access.owner === undefined ? undefined : await smallFleet(context, access.owner, limit);
  const accept = passesAll([], idTest(context.catalogue, {}));
  if (fleet)
    return fleet
      .filter((last) => boxContains(box, last.latitude, last.longitude) && accept(last))
      .slice(0, limit);
  return context.runtime.cells.within(box, limit, ownedBy(context, access.owner, accept));
}

function showAll(catalogue: Catalogue, vehicles: readonly LastPosition[]): LiveVehicle[] {
  return vehicles.map((vehicle) => showVehicle(catalogue, vehicle.vehicleId, vehicle));
}

async function listReported(
  context: Context,
  { owner }: Access,
  area: SearchArea,
  afterId: string | undefined,
  limit: number,
  accept: Accept,
): Promise<LastPosition[]> {
  const fleet = owner === undefined ? undefined : await smallFleet(context, owner, limit);
  if (fleet) return firstById(fleet.filter(accept), afterId, limit);
  return context.runtime.cells.list(
    { area: area.shortlist, afterId, limit },
    ownedBy(context, owner, accept),
  );
}

/** Those that have reported and those that are only registered, in one order: a first report moves nobody. */
async function listKnown(
  context: Context,
  { owner }: Access,
  query: VehicleQuery,
  afterId: string | undefined,
  limit: number,
): Promise<LiveVehicle[]> {
  const { catalogue, runtime } = context;
  const passesId = idTest(catalogue, query);
  const registered = await registeredAfter(catalogue, { owner, passesId, afterId, limit });
  if (owner !== undefined || query.tag || query.retired) {
    const positions = await runtime.cells.lastPositions(registered);
    return registered.map((vehicleId, index) => showVehicle(catalogue, vehicleId, positions[index]));
  }
  const accept = passesAll([], passesId);
  const positions = query.vehicleId
    ? (await runtime.cells.lastPositions([...new Set(query.vehicleId)])).filter((last) => last !== undefined)
    : await runtime.cells.list({ afterId, limit }, accept);
  const reported = showAll(catalogue, firstById(positions.filter(accept), afterId, limit));
  const reportedIds = new Set(reported.map(({ vehicleId }) => vehicleId));
  const silent = registered
    .filter((id) => !reportedIds.has(id))
    .map((id) => showVehicle(catalogue, id, undefined));
  return [...reported, ...silent].sort((a, b) => compareIds(a.vehicleId, b.vehicleId)).slice(0, limit);
}
