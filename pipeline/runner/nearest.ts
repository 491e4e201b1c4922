import { type Sighting, shortlistLimit } from '../blocks/sighting.ts';
import { type NearQuery, type Ranked, Ranking } from '../geo/ranking.ts';
import type { Accept } from '../ports/cells.ts';
import type { Context } from './context.ts';

/** The nearest vehicles that pass, among one owner's or, with none named, all. */
export function findNearest(
  context: Context,
  owner: string | undefined,
  query: NearQuery,
  accept: Accept,
): Promise<Ranked<Sighting>[]> {
  return owner === undefined
    ? context.runtime.cells.nearest(query, accept)
    : nearestOwned(context, owner, query, accept);
}

/** An owner's vehicles, if they are so few that reading each beats picking them out from everyone's. */
export async function smallFleet(
  context: Context,
  owner: string,
  pageSize: number,
): Promise<Sighting[] | undefined> {
  const { cells } = context.runtime;
  const fleetSize = await cells.count();
  const owned = context.catalogue.vehiclesOf(owner);
  if (owned.size > shortlistLimit(fleetSize, pageSize)) return undefined;
  return (await cells.sightings([...owned])).filter((vehicle) => vehicle !== undefined);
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
): Promise<Ranked<Sighting>[]> {
  const fleet = await smallFleet(context, owner, query.limit);
  if (fleet) return rankVehicles(fleet, query, accept);
  return context.runtime.cells.nearest(query, ownedBy(context, owner, accept));
}

export function rankVehicles(
  vehicles: readonly Sighting[],
  query: NearQuery,
  accept: Accept,
): Ranked<Sighting>[] {
  const ranking = new Ranking<Sighting>(query, query.radiusMeters, query.limit, query.after);
  for (const vehicle of vehicles) {
    const { latitude, longitude, vehicleId } = vehicle;
    if (ranking.mayTake(latitude, longitude) && accept(vehicle))
      ranking.offer(latitude, longitude, vehicleId, vehicle);
  }
  return ranking.best;
}
