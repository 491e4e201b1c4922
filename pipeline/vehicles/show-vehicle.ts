import type { LiveVehicle } from '../../schemas/live-vehicle.ts';
import type { Catalogue } from '../fences/catalogue.ts';
import { isPlaced, keepsAttributes, type LastPosition, showLastPosition } from './last-position.ts';

/** A vehicle as users see it: what it has reported, and its registration as it is now. */
export function showVehicle(
  catalogue: Catalogue,
  vehicleId: string,
  last: LastPosition | undefined,
): LiveVehicle {
  const registration = catalogue.registration(vehicleId);
  const attributes = last?.attributes && keepsAttributes(catalogue, last) ? last.attributes : undefined;
  const vehicle = (isPlaced(last) ? showLastPosition(last) : { vehicleId }) as LiveVehicle;
  if (attributes) vehicle.attributes = attributes;
  if (registration?.name !== undefined) vehicle.name = registration.name;
  vehicle.tags = registration?.tags ?? [];
  if (registration?.owner !== undefined) vehicle.owner = registration.owner;
  if (registration?.retired) vehicle.retired = true;
  return vehicle;
}
