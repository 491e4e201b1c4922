import type { Box, Point } from '../pipeline/geo/box.ts';
import type { Random } from '../pipeline/simulator/random.ts';

export interface Fix extends Point {
  vehicle: number;
  timeMs: number;
}

export const START_MS = Date.UTC(2026, 5, 1);
export const INTERVAL_MS = 5000;
const METERS_PER_DEGREE = 111_000;
export const NEW_YORK: Box = { west: -74.03, south: 40.58, east: -73.75, north: 40.88 };

export function pointIn(box: Box, random: Random): Point {
  return {
    latitude: toSixDecimals(random.between(box.south, box.north)),
    longitude: toSixDecimals(random.between(box.west, box.east)),
  };
}

/** Vehicles that wander in a box at 5 to 15 m/s. Each call of `round` moves them all on by one interval. */
export class Wanderers {
  readonly #box: Box;
  readonly #random: Random;
  readonly #vehicles: (Point & { heading: number; speedMps: number })[];
  #timeMs = START_MS;

  constructor(starts: readonly Point[], box: Box, random: Random) {
    this.#box = box;
    this.#random = random;
    this.#vehicles = starts.map(({ latitude, longitude }) => ({
      latitude,
      longitude,
      heading: random.between(0, 2 * Math.PI),
      speedMps: random.between(5, 15),
    }));
  }

  /** If `avoids` is true of a vehicle's new position, the vehicle drives a little further until it is false. */
  round(avoids?: (fix: Fix) => boolean): Fix[] {
    const { west, south, east, north } = this.#box;
    const fixes = this.#vehicles.map((vehicle, number): Fix => {
      vehicle.heading += this.#random.between(-0.3, 0.3);
      const { latitude, longitude } = vehicle;
      if (latitude < south || latitude > north || longitude < west || longitude > east) {
        vehicle.heading = Math.atan2((west + east) / 2 - longitude, (south + north) / 2 - latitude);
      }
      for (let meters = (vehicle.speedMps * INTERVAL_MS) / 1000; ; meters = 2) {
        const degrees = meters / METERS_PER_DEGREE;
        vehicle.latitude += degrees * Math.cos(vehicle.heading);
        vehicle.longitude += (degrees * Math.sin(vehicle.heading)) / Math.cos((latitude * Math.PI) / 180);
        const fix = {
          vehicle: number,
          timeMs: this.#timeMs + Math.floor((number * INTERVAL_MS) / this.#vehicles.length),
          latitude: toSixDecimals(vehicle.latitude),
          longitude: toSixDecimals(vehicle.longitude),
        };
        if (!avoids?.(fix)) return fix;
      }
    });
    this.#timeMs += INTERVAL_MS;
    return fixes;
  }
}

export function plainPosition({ vehicle, latitude, longitude, timeMs }: Fix): object {
  return { vehicleId: `v${vehicle}`, latitude, longitude, timestamp: timeMs };
}

/** What a real tracker sends: a UUID, an ISO time, and attributes that change. */
export function richPosition({ vehicle, latitude, longitude, timeMs }: Fix): object {
  const hex = (Math.imul(vehicle + 1, 0x9e3779b1) >>> 0).toString(16).padStart(8, '0');
  const minutes = Math.floor((timeMs - START_MS) / 60_000);
  return {
    vehicleId: `${hex}-${hex.slice(4)}-4${hex.slice(1, 4)}-a${hex.slice(5)}-${String(vehicle).padStart(12, '0')}`,
    latitude,
    longitude,
    timestamp: new Date(timeMs).toISOString(),
    attributes: { available: vehicle % 10 === 0, battery: 100 - ((vehicle + minutes) % 100) },
  };
}

function toSixDecimals(degrees: number): number {
  return Math.round(degrees * 1e6) / 1e6;
}
