import type { Order } from '../../schemas/order.ts';
import type { Profile } from '../../schemas/records/profile.ts';
import { type Box, growBox, type Point } from '../geo/box.ts';
import { quadBox, WORLD } from '../geo/quad.ts';
import type { Accept } from '../ports/cells.ts';
import type { Context } from '../stream/context.ts';
import type { LastPosition } from '../vehicles/last-position.ts';
import { findNearest } from '../vehicles/nearest.ts';
import { mayCarry } from './order-life.ts';

/** Even a search for one courier reads about this many vehicles. */
const VEHICLES_PER_SEARCH = 64;
const REGION_DEGREES = 4;
const MAX_REGIONS = 8;

export interface Courier extends Point {
  vehicleId: string;
  profile: Profile;
}

/** Finds free couriers for these orders. No courier that the best matching could use is left out. */
export async function couriersFor(
  context: Context,
  orders: readonly Order[],
  isFree: Accept,
): Promise<Courier[]> {
  const found = (await nearEach(context, orders, isFree)) ?? (await inRegions(context, orders, isFree));
  const distinct = new Map(found.map((vehicle) => [vehicle.vehicleId, vehicle]));
  return [...distinct.values()].map(({ vehicleId, latitude, longitude }) => {
    return { vehicleId, latitude, longitude, profile: context.catalogue.profileOf(vehicleId) };
  });
}

/** Leaves out the orders that no courier here could take, by owner or tags. Thousands of them would slow each round. */
export function withAChance(orders: readonly Order[], couriers: readonly Courier[]): Order[] {
  const tagsByOwner = new Map<string | undefined, Set<string>>();
  for (const profile of new Set(couriers.map((courier) => courier.profile))) {
    for (const owner of [profile.owner, undefined]) {
      const tags = tagsByOwner.get(owner) ?? new Set();
      for (const tag of profile.tags) tags.add(tag);
      tagsByOwner.set(owner, tags);
    }
  }
  return orders.filter((order) => {
    const tags = tagsByOwner.get(order.owner);
    return tags && order.tags.every((tag) => tags.has(tag));
  });
}

/**
 * Searches around each order. With N orders, each needs only its N nearest couriers, because the other orders cannot
 * take all of those. Gives undefined when this would be more work than reading the whole fleet.
 */
async function nearEach(
  context: Context,
  orders: readonly Order[],
  isFree: Accept,
): Promise<LastPosition[] | undefined> {
  const limit = orders.length;
  let budget = await context.runtime.cells.count();
  if (limit > 1 && limit * (limit + VEHICLES_PER_SEARCH) > budget) return undefined;
  const found: LastPosition[] = [];
  for (const order of orders) {
    if (budget < 0) return undefined;
    const { latitude, longitude, maxDistanceMeters: radiusMeters } = order;
    const nearest = await findNearest(
      context,
      order.owner,
      { latitude, longitude, radiusMeters, limit },
      (vehicle) => {
        budget--;
        return (
          isFree(vehicle) &&
          mayCarry(order, vehicle.vehicleId, context.catalogue.profileOf(vehicle.vehicleId))
        );
      },
    );
    for (const { item } of nearest) found.push(item);
  }
  return found;
}

async function inRegions(
  context: Context,
  orders: readonly Order[],
  isFree: Accept,
): Promise<LastPosition[]> {
  const owners = new Set(orders.map((order) => order.owner));
  const isWanted: Accept = owners.has(undefined)
    ? isFree
    : (vehicle) => isFree(vehicle) && owners.has(context.catalogue.profileOf(vehicle.vehicleId).owner);
  const found: LastPosition[][] = [];
  for (const box of regionsOf(orders))
    found.push(await context.runtime.cells.within(box, Infinity, isWanted));
  return found.flat();
}

/** A few boxes that hold everything in reach of an order. */
function regionsOf(orders: readonly Order[]): Box[] {
  const regions = new Map<string, Box & { reachMeters: number }>();
  for (const { latitude, longitude, maxDistanceMeters } of orders) {
    const key = `${Math.floor(latitude / REGION_DEGREES)} ${Math.floor(longitude / REGION_DEGREES)}`;
    const region = regions.get(key);
    regions.set(key, {
      west: Math.min(longitude, region?.west ?? Infinity),
      south: Math.min(latitude, region?.south ?? Infinity),
      east: Math.max(longitude, region?.east ?? -Infinity),
      north: Math.max(latitude, region?.north ?? -Infinity),
      reachMeters: Math.max(maxDistanceMeters, region?.reachMeters ?? 0),
    });
    if (regions.size > MAX_REGIONS) return [quadBox(WORLD)];
  }
  return [...regions.values()].map((region) => growBox(region, region.reachMeters));
}
