import { distanceMeters } from '../../pipeline/geo/distance.ts';
import { wrapLongitude } from '../../pipeline/geo/ellipsoid.ts';

/** A town, both poles, both sides of 180°, and the corner where the largest cells meet. */
const HUBS = [
  [30.27, -97.74],
  [90, 0],
  [-89.999, 120],
  [-16.8, 180],
  [65, -179.999],
  [0.0001, 0.0001],
];

/** Near a hub, at any scale from a metre to a continent; now and then exactly on it. */
export function randomPlace(random) {
  const [latitude, longitude] = HUBS[Math.floor(random() * HUBS.length)];
  const spread = random() < 0.1 ? 0 : 10 ** (random() * 7 - 5);
  const around = Math.abs(latitude) > 89 ? 180 : spread;
  return {
    latitude: Math.max(-90, Math.min(90, latitude + (random() * 2 - 1) * spread)),
    longitude: wrapLongitude(longitude + (random() * 2 - 1) * around),
  };
}

export function randomBox(random) {
  const [a, b] = [randomPlace(random), randomPlace(random)];
  const [south, north] = [a.latitude, b.latitude].sort((x, y) => x - y);
  return { west: a.longitude, south, east: b.longitude, north };
}

export const metersBetween = (a, b) => distanceMeters(a.latitude, a.longitude, b.latitude, b.longitude);

export const byId = (a, b) => Buffer.compare(Buffer.from(a.vehicleId), Buffer.from(b.vehicleId));

export function nearestFirst(vehicles, center, radiusMeters = Infinity) {
  return vehicles
    .map((vehicle) => ({ vehicleId: vehicle.vehicleId, distanceMeters: metersBetween(center, vehicle) }))
    .filter((found) => found.distanceMeters <= radiusMeters)
    .sort((a, b) => a.distanceMeters - b.distanceMeters || (a.vehicleId < b.vehicleId ? -1 : 1));
}

export const idsOf = (vehicles) => vehicles.map((vehicle) => vehicle.vehicleId);
