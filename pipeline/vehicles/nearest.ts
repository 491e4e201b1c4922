import { type NearQuery, type Ranked, Ranking } from '../geo/ranking.ts';
import type { Accept } from '../ports/cells.ts';
import type { Context } from '../stream/context.ts';
import { isPlaced, type LastPosition, shortlistLimit } from './last-position.ts';

/** The nearest vehicles that pass, among one owner's or, with none named, all. */
export function findNearest(
  context: Context,
  owner: string | undefined,
  query: NearQuery,
  accept: Accept,
): Promise<Ranked<LastPosition>[]> {
  return owner === undefined
    ? context.runtime.cells.nearest(query, accept)
    : nearestOwned(context, owner, query, accept);
}

/** An owner's vehicles, if they are so few that reading each beats picking them out from everyone's. */
export async function smallFleet(
  context: Context,
  owner: string,
  pageSize: number,
): Promise<LastPosition[] | undefined> {
  const { cells } = context.runtime;
  const fleetSize = await cells.count();
  const owned = context.catalogue.vehiclesOf(owner);
  if (owned.size > shortlistLimit(fleetSize, pageSize)) return undefined;
  return (await cells.lastPositions([...owned])).filter((vehicle) => vehicle !== undefined);
}

export function ownedBy({ catalogue }: Context, owner: string | undefined, accept: Accept): Accept {
  if (owner === undefined) return accept;
  const owned = catalogue.vehiclesOf(owner);
  return (vehicle) => owned.has(vehicle.vehicleId) && accept(vehicle);
}

async function nearestOwned(
  context: Context,
  owner: string,
  query: NearQuery,
  accept: Accept,
): Promise<Ranked<LastPosition>[]> {
  const fleet = await smallFleet(context, owner, query.limit);
  if (fleet) return rankVehicles(fleet, query, accept);
  return context.runtime.cells.nearest(query, ownedBy(context, owner, accept));
}

export function rankVehicles(
  vehicles: readonly LastPosition[],
  query: NearQuery,
  accept: Accept,
): Ranked<LastPosition>[] {
  const ranking = new Ranking<LastPosition>(query, query.radiusMeters, query.limit, query.after);
  for (const vehicle of vehicles) {
    const { latitude, longitude, vehicleId } = vehicle;
    if (isPlaced(vehicle) && ranking.mayTake(latitude, longitude) && accept(vehicle))
      ranking.offer(latitude, longitude, vehicleId, vehicle);
  }
  return ranking.best;
}
