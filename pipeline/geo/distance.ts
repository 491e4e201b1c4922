import geographiclib from 'geographiclib-geodesic';
import {
  ECCENTRICITY_SQUARED,
  EQUATOR_RADIUS_METERS,
  MAX_RADIUS_METERS,
  MIN_METERS_PER_DEGREE,
  MIN_RADIUS_METERS,
  RADIANS_PER_DEGREE,
} from './ellipsoid.ts';

const { WGS84, DISTANCE } = geographiclib.Geodesic;

/**
 * Short distances are computed from the chord (the straight line through the earth), corrected for the local
 * curvature. Up to this length, the result is within a tenth of a millimetre of the true distance.
 */
const MAX_CHORD_METERS = 200_000;
const MAX_CHORD_DEGREES = MAX_CHORD_METERS / MIN_METERS_PER_DEGREE;
const HALF_RADIANS = RADIANS_PER_DEGREE / 2;

/** The length of the shortest path between two points on WGS84, to within a millimetre. */
export function distanceMeters(lat1: number, lon1: number, lat2: number, lon2: number): number {
  if (Math.abs(lat2 - lat1) > MAX_CHORD_DEGREES) return geodesicMeters(lat1, lon1, lat2, lon2);

  // Half the difference in latitude is a small angle, so a short series gives its sine and cosine. The values at
  // both ends then follow from those at the middle latitude, which saves calls to Math.sin and Math.cos.
  const half = (lat2 - lat1) * HALF_RADIANS;
  const halfSquared = half * half;
  const sinHalf = half * (1 - halfSquared * (1 / 6 - halfSquared * (1 / 120)));
  const cosHalf = 1 - halfSquared * (1 / 2 - halfSquared * (1 / 24));
  const sinMiddle = Math.sin((lat1 + lat2) * HALF_RADIANS);
  const cosMiddle = Math.cos((lat1 + lat2) * HALF_RADIANS);
  const sin1 = sinMiddle * cosHalf - cosMiddle * sinHalf;
  const sin2 = sinMiddle * cosHalf + cosMiddle * sinHalf;
  const normal1 = EQUATOR_RADIUS_METERS / Math.sqrt(1 - ECCENTRICITY_SQUARED * sin1 * sin1);
  const normal2 = EQUATOR_RADIUS_METERS / Math.sqrt(1 - ECCENTRICITY_SQUARED * sin2 * sin2);
  const fromAxis1 = normal1 * (cosMiddle * cosHalf + sinMiddle * sinHalf);
  const fromAxis2 = normal2 * (cosMiddle * cosHalf - sinMiddle * sinHalf);

  const alongAxis = (1 - ECCENTRICITY_SQUARED) * (normal2 * sin2 - normal1 * sin1);
  const outward = fromAxis2 - fromAxis1;
  const sinTurn = Math.sin((lon2 - lon1) * HALF_RADIANS);
  const northSquared = alongAxis * alongAxis + outward * outward;
  const eastSquared = 4 * Math.abs(fromAxis1 * fromAxis2) * sinTurn * sinTurn;
  const chord = Math.sqrt(northSquared + eastSquared);
  if (chord > MAX_CHORD_METERS) return geodesicMeters(lat1, lon1, lat2, lon2);
  if (chord === 0) return 0;

  // Euler's formula gives the curvature along the chord, and with it the angle that the arc turns through.
  const normalOverMeridian = (1 - ECCENTRICITY_SQUARED * sinMiddle * sinMiddle) / (1 - ECCENTRICITY_SQUARED);
  const angle = (2 * (northSquared * normalOverMeridian + eastSquared)) / ((normal1 + normal2) * chord);
  return chord * (1 + angle * angle * (1 / 24 + angle * angle * (3 / 640)));
}

/** The same as `distanceMeters(…) <= meters`, but quicker: cheap bounds decide most far-apart points. */
export function isWithinMeters(
  lat1: number,
  lon1: number,
  lat2: number,
  lon2: number,
  meters: number,
): boolean {
  const degreesNorth = Math.abs(lat2 - lat1);
  if (degreesNorth * MIN_METERS_PER_DEGREE > meters + 0.001) return false;
  if (degreesNorth + Math.abs(lon2 - lon1) > MAX_CHORD_DEGREES) {
    const cosines = Math.cos(lat1 * RADIANS_PER_DEGREE) * Math.cos(lat2 * RADIANS_PER_DEGREE);
    const angle = arcHaversine(
      haversine(degreesNorth * RADIANS_PER_DEGREE) + cosines * haversine((lon2 - lon1) * RADIANS_PER_DEGREE),
    );
    if (angle * MIN_RADIUS_METERS > meters + 1) return false;
    if (angle * MAX_RADIUS_METERS < meters - 1) return true;
  }
  return distanceMeters(lat1, lon1, lat2, lon2) <= meters;
}

export function haversine(radians: number): number {
  const sine = Math.sin(radians / 2);
  return sine * sine;
}

export function arcHaversine(value: number): number {
  return 2 * Math.asin(Math.sqrt(Math.min(1, value)));
}

function geodesicMeters(lat1: number, lon1: number, lat2: number, lon2: number): number {
  return WGS84.Inverse(lat1, lon1, lat2, lon2, DISTANCE).s12 as number;
}
