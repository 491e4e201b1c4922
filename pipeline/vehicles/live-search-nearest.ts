import { LIMITS } from '../../schemas/limits.ts';
import type { LiveVehicle, NearEachQuery } from '../../schemas/live-vehicle.ts';
import { DEFAULT_NEAREST, type NearVehicle } from '../../schemas/live-vehicle.ts';
import type { Page } from '../../schemas/query.ts';
import { Refusal } from '../../schemas/refusal.ts';
import type { Access } from '../access/access.ts';
import { Pacer } from '../concurrency/pacer.ts';
import { boxCenter, boxReachMeters, isCircle, type Point } from '../geo/box.ts';
import { distanceMeters } from '../geo/distance.ts';
import type { Rank, Ranked } from '../geo/ranking.ts';
import type { Accept } from '../ports/cells.ts';
import { readArea, type SearchArea } from '../search/area.ts';
import { readCursor, toPage } from '../search/paging.ts';
import type { Context } from '../stream/context.ts';
import type { LastPosition } from './last-position.ts';
import { idTest, passesAll, positionTests } from './live-search-filters.ts';
import { findNearest, ownedBy, rankVehicles } from './nearest.ts';
import { showVehicle } from './show-vehicle.ts';

/** An area with no more vehicles than this is ranked whole, however much lies between it and `near`. */
const SMALL_AREA_VEHICLES = 1000;
const STEPS_PER_SEARCH = 1000;

type Outward = Pick<SearchArea, 'center' | 'shortlist'>;

export async function nearestPage(
  context: Context,
  access: Access,
  area: Outward,
  accept: Accept,
  limit: number,
  cursor: string | undefined,
): Promise<Page<LiveVehicle>> {
  const key = readCursor(cursor, ['number', 'string']) as [number, string] | undefined;
  const after = key && { distanceMeters: key[0], id: key[1] };
  const nearest = await nearestIn(context, access, area, { after, limit: limit + 1 }, accept);
  const matches = nearest.map(({ item, id, distanceMeters }) => {
    const vehicle = showVehicle(context.catalogue, id, item);
    vehicle.distanceMeters = toCentimeter(distanceMeters);
    return { item: vehicle, key: [distanceMeters, id] };
  });
  return toPage(matches, limit);
}

/** The same search from each of many points. It says only who and where, which keeps a large answer small. */
export async function searchNearEach(
  context: Context,
  access: Access,
  points: readonly Point[],
  query: NearEachQuery,
): Promise<NearVehicle[][]> {
  const limit = query.limit ?? DEFAULT_NEAREST;
  if (points.length * limit > LIMITS.nearestPerRequest) {
    const message = `The points times the limit of ${limit} may come to ${LIMITS.nearestPerRequest}. Lower it, or send them in parts.`;
    throw new Refusal('too-large', message, 'limit');
  }
  await context.syncCatalogue();
  const { catalogue } = context;
  const area = readArea(context, access, query, points[0]);
  const accept = passesAll(positionTests(catalogue, query, area), idTest(catalogue, query));
  const lists: NearVehicle[][] = [];
  const pacer = new Pacer();
  for (const center of points) {
    const nearest = await nearestIn(
      context,
      access,
      { center, shortlist: area.shortlist },
      { limit },
      accept,
    );
    lists.push(
      nearest.map(({ item: { vehicleId, latitude, longitude }, distanceMeters }) => ({
        vehicleId,
        latitude,
        longitude,
        distanceMeters: toCentimeter(distanceMeters),
      })),
    );
    if (pacer.isDue(STEPS_PER_SEARCH)) await pacer.pause();
  }
  return lists;
}

async function nearestIn(
  context: Context,
  { owner }: Access,
  { center, shortlist }: Outward,
  { after, limit }: { after?: Rank; limit: number },
  accept: Accept,
): Promise<Ranked<LastPosition>[]> {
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

function toCentimeter(meters: number): number {
  return Math.round(meters * 100) / 100;
}
