import type { FenceGeometry } from '../../schemas/fence.ts';
import { LIMITS } from '../../schemas/limits.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { type ConvertPlace, placeFault } from '../text/coordinates.ts';
import { isObject, show, toNumber } from '../text/values.ts';

/** Programs that reproject a map leave its rim at 180.00000000000006. */
const RIM_DEGREES = 1e-6;

/** A web map that is panned round the world goes on counting its longitudes. */
const MAX_WRAPPED_DEGREES = 900;
const MAX_WRAPPED_STEP = 90;
const TYPES = 'Polygon, MultiPolygon, Point, LineString or MultiLineString';

type Path = number[][];

/** A checked copy in two dimensions, with its rings closed and without those that enclose nothing. */
export function readGeometry(geometry: unknown, convertPlace?: ConvertPlace): FenceGeometry {
  if (!isObject(geometry)) {
    throw invalid(`must be a GeoJSON ${TYPES}, but is ${show(geometry)}`);
  }
  const reader = new PathReader(convertPlace);
  const { type, coordinates } = geometry;
  switch (type) {
    case 'Point':
      return { type, coordinates: readPoint(coordinates, convertPlace) };
    case 'LineString':
      return { type, coordinates: reader.lines([coordinates])[0] };
    case 'MultiLineString': {
      const lines = reader.lines(coordinates);
      return lines.length === 1
        ? { type: 'LineString', coordinates: lines[0] }
        : { type, coordinates: lines };
    }
    case 'Polygon':
      return { type, coordinates: reader.polygons([coordinates])[0] };
    case 'MultiPolygon':
      return { type, coordinates: reader.polygons(coordinates) };
    case 'GeometryCollection':
      return { type: 'MultiPolygon', coordinates: reader.polygons(polygonsAmong(geometry.geometries)) };
    default:
      throw invalid(`must be of type ${TYPES}, but is ${show(type)}`);
  }
}

export function checkVertexCount(count: number): void {
  if (count <= LIMITS.verticesPerFence) return;
  const message = `geometry has over ${LIMITS.verticesPerFence} vertices: simplify it, or split it`;
  throw new Refusal('too-large', message, 'geometry');
}

class PathReader {
  readonly #convertPlace: ConvertPlace | undefined;
  #vertexCount = 0;

  constructor(convertPlace?: ConvertPlace) {
    this.#convertPlace = convertPlace;
  }

  polygons(value: unknown): Path[][] {
    const polygons = listOf(value)
      .map((rings) => listOf(rings).map((ring) => this.path(ring)))
      .filter((rings) => rings.length > 0 && hasThreeCorners(rings[0]))
      .map((rings) => rings.filter(hasThreeCorners).map(closeRing));
    if (polygons.length === 0) throw invalid('encloses nothing: a polygon needs 3 different corners');
    return polygons;
  }

  lines(value: unknown): Path[] {
    const lines = listOf(value)
      .map((line) => this.path(line))
      .filter((line) => line.length > 0);
    if (lines.length === 0 || lines.some((line) => line.length < 2))
      throw invalid('is a line of fewer than 2 points');
    return lines;
  }

  path(value: unknown): Path {
    const points = listOf(value);
    this.#vertexCount += points.length;
    checkVertexCount(this.#vertexCount);
    return (this.#convertPlace ? points : unwrapped(points)).map((point) =>
      readPoint(point, this.#convertPlace),
    );
  }
}

/**
 * Brings a path that was drawn on another copy of the world back to this one. It leaves alone, to be refused, one that
 * would change its shape: one with a step of a quarter of the world, as a mistyped number makes, or one wider than the world.
 */
function unwrapped(points: unknown[]): unknown[] {
  const longitudeOf = (point: unknown): number => (Array.isArray(point) ? toNumber(point[0]) : Number.NaN);
  const isOff = (longitude: number): boolean => Math.abs(longitude) >= 180 + RIM_DEGREES;
  if (!points.some((point) => isOff(longitudeOf(point)))) return points;
  const longitudes = points.map(longitudeOf);
  const width = longitudes.reduce((a, b) => Math.max(a, b)) - longitudes.reduce((a, b) => Math.min(a, b));
  const isSound = (longitude: number, index: number): boolean =>
    Math.abs(longitude) <= MAX_WRAPPED_DEGREES &&
    Math.abs(longitude - (longitudes.at(index - 1) as number)) < MAX_WRAPPED_STEP;
  if (width >= 360 || !longitudes.every(isSound)) return points;
  return longitudes.map((longitude, index) => [
    isOff(longitude) ? longitude - 360 * Math.round(longitude / 360) : longitude,
    (points[index] as unknown[])[1],
  ]);
}

function readPoint(value: unknown, convertPlace?: ConvertPlace): number[] {
  const given = listOf(value);
  const point = convertPlace ? convertPlace(given[0], given[1]) : given;
  if (typeof point[0] === 'object' && point[0] !== null) throw invalid('has too many brackets for its type');
  const longitude = withinRim(toNumber(point[0]), 180);
  const latitude = withinRim(toNumber(point[1]), 90);
  if (Math.abs(longitude) <= 180 && Math.abs(latitude) <= 90) return [longitude, latitude];
  const fault = placeFault(point[1], point[0]) ?? 'coordinates must be numbers';
  throw invalid(`has a bad point (GeoJSON is [longitude, latitude]): ${fault}`);
}

function withinRim(degrees: number, max: number): number {
  const excess = Math.abs(degrees) - max;
  return excess > 0 && excess < RIM_DEGREES ? Math.sign(degrees) * max : degrees + 0;
}

/** KML's MultiGeometry often holds a point for the label beside its polygons. */
function polygonsAmong(geometries: unknown): unknown[] {
  return listOf(geometries).flatMap((part) => {
    if (isObject(part) && part.type === 'Point') return [];
    if (isObject(part) && part.type === 'Polygon') return [part.coordinates];
    if (isObject(part) && part.type === 'MultiPolygon') return listOf(part.coordinates);
    throw invalid('is a collection of more than polygons: make each part a fence of its own');
  });
}

function hasThreeCorners(ring: Path): boolean {
  const second = ring.find((point) => !isSame(point, ring[0]));
  return second !== undefined && ring.some((point) => !isSame(point, ring[0]) && !isSame(point, second));
}

function closeRing(ring: Path): Path {
  return isSame(ring[0], ring[ring.length - 1]) ? ring : [...ring, ring[0]];
}

function isSame(a: number[], b: number[]): boolean {
  return a[0] === b[0] && a[1] === b[1];
}

function listOf(value: unknown): unknown[] {
  if (Array.isArray(value)) return value;
  throw invalid(
    `needs a list of coordinates where it has ${value === undefined ? 'none' : show(value)}: check the brackets`,
  );
}

function invalid(fault: string): Refusal {
  return new Refusal('invalid', `geometry ${fault}`, 'geometry');
}
