import type { LiveVehicle, VehicleQuery } from '../../schemas/live-vehicle.ts';
import type { Position } from '../../schemas/position.ts';
import type { Page } from '../../schemas/query.ts';
import { hasAttributes } from '../blocks/attribute-match.ts';
import { ageMs, firstById, type Glimpse, type Sighting, showSighting } from '../blocks/sighting.ts';
import { compareIds } from '../blocks/sorted-ids.ts';
import type { Catalogue } from '../engine/catalogue.ts';
import { type Box, boxCenter, boxContains, boxReachMeters, isCircle, type Point } from '../geo/box.ts';
import { distanceMeters } from '../geo/distance.ts';
import type { Rank, Ranked } from '../geo/ranking.ts';
import type { Accept } from '../ports/cells.ts';
import type { Context } from '../runner/context.ts';
import { findNearest, ownedBy, rankVehicles, smallFleet } from '../runner/nearest.ts';
import type { Access } from './access.ts';
import { readArea, type SearchArea } from './area.ts';
import { namedFilters } from './filters.ts';
import { hasTags, registeredAfter } from './live-search-registered.ts';
import { pageSize, readCursor, toPage } from './paging.ts';

/** An area with no more vehicles than this is ranked whole, however much lies between it and `near`. */
const SMALL_AREA_VEHICLES = 1000;
const REMEMBERED_VERDICTS = 64;

/** By id or, with `near`, by distance. */
export async function searchVehicles(
  context: Context,
  access: Access,
  query: VehicleQuery,
): Promise<Page<LiveVehicle>> {
  await context.syncCatalogue();
  const { catalogue } = context;
  const area = readArea(context, access, query);
  const tags = query.tag ?? [];
  const tests = positionTests(query, area);
  const limit = pageSize(query);
  const needsPosition = tests.length > 0 || area.center !== undefined;
  if (tags.length > 0) tests.push((vehicle) => hasTags(catalogue, vehicle.vehicleId, tags));
  const accept: Accept = tests.length === 1 ? tests[0] : (vehicle) => tests.every((test) => test(vehicle));

  if (area.center) {
    const key = readCursor(query.cursor, ['number', 'string']) as [number, string] | undefined;
    const after = key && { distanceMeters: key[0], id: key[1] };
    const nearest = await nearestIn(context, access, area, { after, limit: limit + 1 }, accept);
    const matches = nearest.map(({ item, id, distanceMeters }) => {
      const vehicle = showVehicle(catalogue, id, showSighting(item));
      vehicle.distanceMeters = Math.round(distanceMeters * 100) / 100;
      return { item: vehicle, key: [distanceMeters, id] };
    });
    return toPage(matches, limit);
  }
  const afterId = readCursor(query.cursor, ['string'])?.[0] as string | undefined;
  const found = needsPosition
    ? showAll(catalogue, await listReported(context, access, area, afterId, limit + 1, accept))
    : await listKnown(context, access, tags, afterId, limit + 1);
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
): Promise<Sighting[]> {
  const fleet = access.owner === undefined ? undefined : await smallFleet(context, access.owner, limit);
  if (fleet)
    return fleet.filter(({ latitude, longitude }) => boxContains(box, latitude, longitude)).slice(0, limit);
  return context.runtime.cells.within(
    box,
    limit,
    ownedBy(context, access.owner, () => true),
  );
}

/** Adds a vehicle's registration, as it is now, to its last position, and returns that same object. */
export function showVehicle(
  catalogue: Catalogue,
  vehicleId: string,
  position: Position | undefined,
): LiveVehicle {
  const registration = catalogue.registration(vehicleId);
  const vehicle = (position ?? { vehicleId }) as LiveVehicle;
  if (registration?.name !== undefined) vehicle.name = registration.name;
  vehicle.tags = registration?.tags ?? [];
  if (registration?.owner !== undefined) vehicle.owner = registration.owner;
  return vehicle;
}

function showAll(catalogue: Catalogue, vehicles: readonly Sighting[]): LiveVehicle[] {
  return vehicles.map((vehicle) => showVehicle(catalogue, vehicle.vehicleId, showSighting(vehicle)));
}

/** The filters that only a vehicle with a position can pass, cheapest first. */
function positionTests(query: VehicleQuery, area: SearchArea): Accept[] {
  const tests: Accept[] = [];
  const { maxAgeSeconds } = query;
  const nowMs = Date.now();
  if (maxAgeSeconds !== undefined) tests.push((vehicle) => ageMs(vehicle, nowMs) <= maxAgeSeconds * 1000);
  const attributes = namedFilters(query, 'attr');
  if (attributes.size > 0) tests.push(attributesTest(attributes));
  // A radius is already the bound of the search outward.
  if (area.shortlist && !isCircle(area.shortlist))
    tests.push((vehicle) => area.contains(vehicle.latitude, vehicle.longitude));
  return tests;
}

/** Vehicles that say the same share one object, so a few verdicts often serve a whole fleet. */
function attributesTest(wanted: ReadonlyMap<string, string>): Accept {
  const verdicts = new Map<Glimpse['attributes'], boolean>();
  return ({ attributes }) => {
    const known = verdicts.get(attributes);
    if (known !== undefined) return known;
    const verdict = hasAttributes(attributes, wanted);
    if (verdicts.size < REMEMBERED_VERDICTS) verdicts.set(attributes, verdict);
    return verdict;
  };
}

async function nearestIn(
  context: Context,
  { owner }: Access,
  { center, shortlist }: SearchArea,
  { after, limit }: { after?: Rank; limit: number },
  accept: Accept,
): Promise<Ranked<Sighting>[]> {
  const { latitude, longitude } = center as Point;
  const query = { latitude, longitude, radiusMeters: Infinity, limit, after };
  if (shortlist && isCircle(shortlist)) query.radiusMeters = shortlist.radiusMeters;
  else if (shortlist) {
    const few = await context.runtime.cells.within(shortlist, SMALL_AREA_VEHICLES + 1, () => true);
    if (few.length <= SMALL_AREA_VEHICLES) return rankVehicles(few, query, ownedBy(context, owner, accept));
    const middle = boxCenter(shortlist);
    query.radiusMeters =
      distanceMeters(latitude, longitude, middle.latitude, middle.longitude) + boxReachMeters(shortlist) + 1;
  }
  return findNearest(context, owner, query, accept);
}

async function listReported(
  context: Context,
  { owner }: Access,
  area: SearchArea,
  afterId: string | undefined,
  limit: number,
  accept: Accept,
): Promise<Sighting[]> {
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
  tags: readonly string[],
  afterId: string | undefined,
  limit: number,
): Promise<LiveVehicle[]> {
  const { catalogue, runtime } = context;
  const registered = await registeredAfter(catalogue, { owner, tags, afterId, limit });
  if (owner !== undefined || tags.length > 0) {
    const positions = await runtime.cells.get(registered);
    return registered.map((vehicleId, index) => showVehicle(catalogue, vehicleId, positions[index]));
  }
  const reported = showAll(catalogue, await runtime.cells.list({ afterId, limit }, () => true));
  const reportedIds = new Set(reported.map(({ vehicleId }) => vehicleId));
  const silent = registered
    .filter((id) => !reportedIds.has(id))
    .map((id) => showVehicle(catalogue, id, undefined));
  return [...reported, ...silent].sort((a, b) => compareIds(a.vehicleId, b.vehicleId)).slice(0, limit);
}
