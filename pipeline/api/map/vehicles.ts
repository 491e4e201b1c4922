import { MAP_LIMITS, type MapVehicle, type MapVehicles } from '../../../schemas/map.ts';
import { type Access, maySee } from '../../access/access.ts';
import { type Box, boxContains } from '../../geo/box.ts';
import type { Context } from '../../stream/context.ts';
import { ageMs, type LastPosition } from '../../vehicles/last-position.ts';
import { vehiclesInBox } from '../../vehicles/live-search.ts';
import type { Breaching } from './breaching.ts';

/** A view with too many vehicles still gets those that are in breach. */
export async function vehiclesInView(
  context: Context,
  access: Access,
  box: Box,
  breaching: Breaching,
): Promise<MapVehicles> {
  const { catalogue, runtime } = context;
  const [found, breachingIds] = await Promise.all([
    vehiclesInBox(context, access, box, MAP_LIMITS.vehicles + 1),
    breaching.vehicleIds(access.owner),
  ]);
  const isPartial = found.length > MAP_LIMITS.vehicles;
  let vehicles = found;
  if (isPartial) {
    const ids = [...breachingIds].filter((id) => maySee(access, catalogue.profileOf(id).owner));
    vehicles = (await runtime.cells.lastPositions(ids))
      .filter((vehicle) => vehicle !== undefined)
      .filter(({ latitude, longitude }) => boxContains(box, latitude, longitude))
      .concat(found.filter(({ vehicleId }) => !breachingIds.has(vehicleId)))
      .slice(0, MAP_LIMITS.vehicles);
  }
  const view: MapVehicles = { items: [], names: [], breaching: [], isPartial };
  const nowMs = Date.now();
  for (const vehicle of vehicles) {
    const { vehicleId } = vehicle;
    const name = catalogue.registration(vehicleId)?.name;
    view.items.push(toRow(vehicle, nowMs));
    if (name) view.names.push([vehicleId, name]);
    if (breachingIds.has(vehicleId)) view.breaching.push(vehicleId);
  }
  return view;
}

function toRow(vehicle: LastPosition, nowMs: number): MapVehicle {
  return [
    vehicle.vehicleId,
    Math.round(vehicle.longitude * 1e6) / 1e6,
    Math.round(vehicle.latitude * 1e6) / 1e6,
    wholeOrNull(vehicle.heading),
    wholeOrNull(vehicle.speedKmh),
    Math.max(0, Math.round(ageMs(vehicle, nowMs) / 1000)),
  ];
}

function wholeOrNull(value: number): number | null {
  return Number.isNaN(value) ? null : Math.round(value);
}
