import { computeDestinationPoint, getGreatCircleBearing } from 'geolib';
import { checkNumber, checkPoint } from './arguments.ts';
import type { Point } from './box.ts';
import { distanceMeters } from './distance.ts';
import { wrapLongitude } from './ellipsoid.ts';

/** Near the opposite side of the globe, travelling on no longer increases the distance from the start. */
const MAX_TRAVEL_METERS = 19_000_000;
const MAX_CORRECTIONS = 8;

/** The great circle's direction as it leaves the first point, in degrees clockwise from north. */
export function bearingDegrees(lat1: number, lon1: number, lat2: number, lon2: number): number {
  checkPoint(lat1, lon1);
  checkPoint(lat2, lon2);
  return getGreatCircleBearing({ latitude: lat1, longitude: lon1 }, { latitude: lat2, longitude: lon2 });
}

/** Travels from a point along a great circle, until `distanceMeters` from the start equals `meters`. */
export function destination(latitude: number, longitude: number, bearing: number, meters: number): Point {
  checkPoint(latitude, longitude);
  checkNumber('bearing', bearing, -Infinity, Infinity);
  checkNumber('meters', meters, 0, MAX_TRAVEL_METERS);
  // geolib works on a sphere, which is up to 0.6% off. That can put a point on the wrong side of a fence, so the
  // distance is corrected until it is right on the ellipsoid.
  let point = { latitude, longitude };
  let onSphere = meters;
  for (let i = 0; i < MAX_CORRECTIONS; i++) {
    point = computeDestinationPoint({ latitude, longitude }, onSphere, bearing);
    const shortfall = meters - distanceMeters(latitude, longitude, point.latitude, point.longitude);
    if (Math.abs(shortfall) < 0.0001) break;
    onSphere += shortfall;
  }
  return { latitude: point.latitude, longitude: wrapLongitude(point.longitude) };
}
