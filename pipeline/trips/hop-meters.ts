import { distanceMeters } from '../geo/distance.ts';
import { ECCENTRICITY_SQUARED, EQUATOR_RADIUS_METERS, RADIANS_PER_DEGREE } from '../geo/ellipsoid.ts';

const MAX_FLAT_DEGREES = 0.1;
const METERS_PER_DEGREE = EQUATOR_RADIUS_METERS * RADIANS_PER_DEGREE;

/** `distanceMeters` to a millionth, and quicker for places near each other. Every position needs it two or three times. */
export function metersBetween(lat1: number, lon1: number, lat2: number, lon2: number): number {
  const north = lat2 - lat1;
  const east = lon2 - lon1;
  if (Math.abs(north) + Math.abs(east) > MAX_FLAT_DEGREES) return distanceMeters(lat1, lon1, lat2, lon2);
  const cosine = Math.cos((lat1 + north / 2) * RADIANS_PER_DEGREE);
  // The ellipsoid's two radii of curvature at the middle latitude share this factor.
  const stretch = 1 / (1 - ECCENTRICITY_SQUARED * (1 - cosine * cosine));
  const scaledNorth = north * (1 - ECCENTRICITY_SQUARED) * stretch;
  return METERS_PER_DEGREE * Math.sqrt(stretch * (scaledNorth * scaledNorth + (east * cosine) ** 2));
}
