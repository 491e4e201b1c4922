/** WGS84, as NGA defines it. */
export const EQUATOR_RADIUS_METERS = 6378137;
const FLATTENING = 1 / 298.257223563;
export const ECCENTRICITY_SQUARED = FLATTENING * (2 - FLATTENING);

export const RADIANS_PER_DEGREE = Math.PI / 180;

/**
 * The ellipsoid's radius of curvature always lies between these two, which are 1% apart. They give quick bounds: a
 * distance is at least what it would be on a sphere of the smaller radius, and at most what it would be on a sphere
 * of the larger.
 */
export const MIN_RADIUS_METERS = EQUATOR_RADIUS_METERS * (1 - ECCENTRICITY_SQUARED);
export const MAX_RADIUS_METERS = EQUATOR_RADIUS_METERS / Math.sqrt(1 - ECCENTRICITY_SQUARED);
export const MIN_METERS_PER_DEGREE = MIN_RADIUS_METERS * RADIANS_PER_DEGREE;
export const MAX_METERS_PER_DEGREE = MAX_RADIUS_METERS * RADIANS_PER_DEGREE;

export function metersPerDegreeNorth(latitude: number): number {
  const sine = Math.sin(latitude * RADIANS_PER_DEGREE);
  const squeeze = 1 - ECCENTRICITY_SQUARED * sine * sine;
  return MIN_METERS_PER_DEGREE / (squeeze * Math.sqrt(squeeze));
}

export function metersPerDegreeEast(latitude: number): number {
  const cosine = Math.cos(latitude * RADIANS_PER_DEGREE);
  const squeeze = 1 - ECCENTRICITY_SQUARED * (1 - cosine * cosine);
  return (EQUATOR_RADIUS_METERS * RADIANS_PER_DEGREE * cosine) / Math.sqrt(squeeze);
}

/** The signed area between the equator and a latitude, in square metres for each degree of longitude. */
export function areaFromEquator(latitude: number): number {
  const sine = Math.sin(latitude * RADIANS_PER_DEGREE);
  const eccentricity = Math.sqrt(ECCENTRICITY_SQUARED);
  const integral =
    sine / (1 - ECCENTRICITY_SQUARED * sine * sine) + Math.atanh(eccentricity * sine) / eccentricity;
  return (EQUATOR_RADIUS_METERS * MIN_METERS_PER_DEGREE * integral) / 2;
}

/** Brings a longitude, or a difference of two, from within ±540 to within ±180. */
export function wrapLongitude(degrees: number): number {
  if (degrees > 180) return degrees - 360;
  return degrees < -180 ? degrees + 360 : degrees;
}
