import { isWithinMeters } from './distance.ts';
import {
  MAX_METERS_PER_DEGREE,
  MIN_METERS_PER_DEGREE,
  RADIANS_PER_DEGREE,
  wrapLongitude,
} from './ellipsoid.ts';

/** All four sides belong to the box. If `west` is greater than `east`, the box crosses 180°. */
export interface Box {
  west: number;
  south: number;
  east: number;
  north: number;
}

export interface Point {
  latitude: number;
  longitude: number;
}

export interface Circle extends Point {
  radiusMeters: number;
}

export type Area = Box | Circle;

/** About a tenth of a millimetre. That is far more than any rounding error, and far less than any GPS error. */
export const ROUNDING_DEGREES = 1e-9;

/** A box that holds the whole circle, with about 1% to spare. Around a pole it spans every longitude. */
export function boxAround({ latitude, longitude, radiusMeters }: Circle): Box {
  return growBox({ west: longitude, south: latitude, east: longitude, north: latitude }, radiusMeters);
}

/** A box that holds everything within `meters` of the given one. */
export function growBox(box: Box, meters: number): Box {
  const degrees = meters / MIN_METERS_PER_DEGREE + ROUNDING_DEGREES;
  const south = Math.max(-90, box.south - degrees);
  const north = Math.min(90, box.north + degrees);
  if (south === -90 || north === 90) return { west: -180, south, east: 180, north };

  const narrowest = Math.cos(Math.max(-box.south, box.north) * RADIANS_PER_DEGREE);
  const sine = Math.min(1, Math.sin(degrees * RADIANS_PER_DEGREE) / narrowest);
  const sideways = Math.asin(sine) / RADIANS_PER_DEGREE;
  if (widthDegrees(box) + 2 * sideways >= 360) return { west: -180, south, east: 180, north };
  return { west: wrapLongitude(box.west - sideways), south, east: wrapLongitude(box.east + sideways), north };
}

export function boxContains(box: Box, latitude: number, longitude: number): boolean {
  return latitude >= box.south && latitude <= box.north && spansLongitude(box, longitude);
}

export function areaContains(area: Area, latitude: number, longitude: number): boolean {
  return isCircle(area)
    ? isWithinMeters(area.latitude, area.longitude, latitude, longitude, area.radiusMeters)
    : boxContains(area, latitude, longitude);
}

export function isCircle(area: Area): area is Circle {
  return 'radiusMeters' in area;
}

export function boxesOverlap(a: Box, b: Box): boolean {
  return a.south <= b.north && b.south <= a.north && (spansLongitude(a, b.west) || spansLongitude(b, a.west));
}

/** Cuts a box that crosses 180° in two at that line. Any other box is returned whole. */
export function splitBox(box: Box): Box[] {
  if (box.west <= box.east) return [box];
  const { west, south, east, north } = box;
  return [
    { west, south, east: 180, north },
    { west: -180, south, east, north },
  ];
}

export function widthDegrees({ west, east }: Box): number {
  return west <= east ? east - west : east - west + 360;
}

export function boxCenter(box: Box): Point {
  return {
    latitude: (box.south + box.north) / 2,
    longitude: wrapLongitude(box.west + widthDegrees(box) / 2),
  };
}

/** No point of the box is further than this from its centre. */
export function boxReachMeters(box: Box): number {
  const widest = Math.cos(Math.max(0, box.south, -box.north) * RADIANS_PER_DEGREE);
  const width = widthDegrees(box) * widest;
  const height = box.north - box.south;
  return (Math.sqrt(width * width + height * height) * MAX_METERS_PER_DEGREE) / 2;
}

function spansLongitude({ west, east }: Box, longitude: number): boolean {
  return west <= east ? longitude >= west && longitude <= east : longitude >= west || longitude <= east;
}
