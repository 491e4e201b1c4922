import type { LiveVehicle } from '../../schemas/live-vehicle.ts';
import type { Position } from '../../schemas/position.ts';
import type { Catalogue } from '../fences/catalogue.ts';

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
