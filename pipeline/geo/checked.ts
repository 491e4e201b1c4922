// The pipeline checks coordinates once, as they arrive, so its geometry functions do not check them again. This
// file wraps those functions with argument checks, for users of `fenceline/geo`.
import { checkArea, checkNumber, checkPoint, refusal } from './arguments.ts';
import * as boxes from './box.ts';
import * as distances from './distance.ts';
import * as shapes from './shape.ts';
import * as keys from './z-key.ts';

/** How deeply each type of geometry nests its positions in lists. */
const NESTING = new Map([
  ['Point', 0],
  ['LineString', 1],
  ['MultiLineString', 2],
  ['Polygon', 2],
  ['MultiPolygon', 3],
]);

/** The 52-bit geohash of a point, as a number. */
export function zKey(latitude: number, longitude: number): number {
  checkPoint(latitude, longitude);
  return keys.zKey(latitude, longitude);
}

/** The length of the shortest path between two points on WGS84, to within a millimetre. */
export function distanceMeters(lat1: number, lon1: number, lat2: number, lon2: number): number {
  checkPoint(lat1, lon1);
  checkPoint(lat2, lon2);
  return distances.distanceMeters(lat1, lon1, lat2, lon2);
}

/** A box that holds the whole circle, with about 1% to spare. Around a pole it spans every longitude. */
export function boxAround(circle: boxes.Circle): boxes.Box {
  checkPoint(circle?.latitude, circle?.longitude);
  checkNumber('radiusMeters', circle.radiusMeters, 0, Infinity);
  return boxes.boxAround(circle);
}

/** Whether a circle or box holds the point. Its boundary counts. */
export function areaContains(area: boxes.Area, latitude: number, longitude: number): boolean {
  checkArea(area);
  checkPoint(latitude, longitude);
  return boxes.areaContains(area, latitude, longitude);
}

/** A GeoJSON Polygon or MultiPolygon; or, with a radius, a Point (a circle) or a line (a corridor). */
export function createShape(geometry: shapes.Geometry, radiusMeters?: number): shapes.Shape {
  const nesting = NESTING.get(geometry?.type);
  if (nesting !== undefined) checkCoordinates('coordinates', geometry.coordinates, nesting);
  if (nesting !== undefined && geometry.type.endsWith('Polygon') && radiusMeters !== undefined) {
    throw refusal('radiusMeters', `left out for a ${geometry.type}`, radiusMeters);
  }
  return shapes.createShape(geometry, radiusMeters);
}

function checkCoordinates(name: string, value: unknown, nesting: number): void {
  if (!Array.isArray(value) || value.length === 0) {
    throw refusal(name, nesting > 0 ? 'a list that is not empty' : '[longitude, latitude]', value);
  }
  if (nesting > 0) {
    for (const [i, inner] of value.entries()) checkCoordinates(`${name}[${i}]`, inner, nesting - 1);
  } else {
    checkNumber(`${name}[0], a longitude,`, value[0], -180, 180);
    checkNumber(`${name}[1], a latitude,`, value[1], -90, 90);
  }
}
