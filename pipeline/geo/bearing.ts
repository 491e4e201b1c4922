import { computeDestinationPoint, getGreatCircleBearing } from 'geolib';
import { checkNumber, checkPoint } from './arguments.ts';
import type { Point } from './box.ts';
import { distanceMeters } from './distance.ts';
import { wrapLongitude } from './ellipsoid.ts';

/** Near the far side of the globe, going further no longer takes one further away. */
const MAX_TRAVEL_METERS = 19_000_000;
const MAX_CORRECTIONS = 8;

/** The great circle's direction as it leaves the first point, in degrees clockwise from north. */
export function bearingDegrees(lat1: number, lon1: number, lat2: number, lon2: number): number {
  checkPoint(lat1, lon1);
  checkPoint(lat2, lon2);
  return getGreatCircleBearing({ latitude: lat1, longitude: lon1 }, { latitude: lat2, longitude: lon2 });
}

/** The point on a great circle from the start whose `distanceMeters` from it is `meters`. */
export function destination(latitude: number, longitude: number, bearing: number, meters: number): Point {
  checkPoint(latitude, longitude);
  checkNumber('bearing', bearing, -Infinity, Infinity);
  checkNumber('meters', meters, 0, MAX_TRAVEL_METERS);
  // geolib's sphere is up to 0.6% off: enough to put a point on the wrong side of a fence.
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
