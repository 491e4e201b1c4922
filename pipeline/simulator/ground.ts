import { metersPerDegreeEast, metersPerDegreeNorth } from '../geo/ellipsoid.ts';

/** Metres east and north of the town's centre. */
export type Spot = readonly [east: number, north: number];

export const TOWN_CENTER = { latitude: 30.27, longitude: -97.74 } as const;

const METERS_EAST = metersPerDegreeEast(TOWN_CENTER.latitude);
const METERS_NORTH = metersPerDegreeNorth(TOWN_CENTER.latitude);

/** Longitude first, to about a decimetre. */
export function coordinatesOf([east, north]: Spot): [longitude: number, latitude: number] {
  return [
    Math.round((TOWN_CENTER.longitude + east / METERS_EAST) * 1e6) / 1e6,
    Math.round((TOWN_CENTER.latitude + north / METERS_NORTH) * 1e6) / 1e6,
  ];
}

export function spotOf({ latitude, longitude }: { latitude: number; longitude: number }): Spot {
  return [
    (longitude - TOWN_CENTER.longitude) * METERS_EAST,
    (latitude - TOWN_CENTER.latitude) * METERS_NORTH,
  ];
}

export function metersBetween(from: Spot, to: Spot): number {
  return Math.sqrt((to[0] - from[0]) ** 2 + (to[1] - from[1]) ** 2);
}

export function polygonOf(ring: readonly Spot[]): { type: 'Polygon'; coordinates: number[][][] } {
  return { type: 'Polygon', coordinates: [[...ring, ring[0]].map(coordinatesOf)] };
}

export function lineOf(spots: readonly Spot[]): { type: 'LineString'; coordinates: number[][] } {
  return { type: 'LineString', coordinates: spots.map(coordinatesOf) };
}

export function pointOf(spot: Spot): { type: 'Point'; coordinates: number[] } {
  return { type: 'Point', coordinates: coordinatesOf(spot) };
}

/** From one number to another, both included, in equal steps no longer than `step`. */
export function stepsBetween(from: number, to: number, step = 1): number[] {
  const count = Math.max(1, Math.ceil(Math.abs(to - from) / step));
  return Array.from({ length: count + 1 }, (_, index) => from + ((to - from) * index) / count);
}
