import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import type { Box, Point } from '../pipeline/geo/box.ts';
import { createShape, type Shape } from '../pipeline/geo/shape.ts';
import { ShapeIndex } from '../pipeline/geo/shape-index.ts';
import { Random } from '../pipeline/simulator/random.ts';
import type { Fence, FenceGeometry } from '../schemas/fence.ts';
import type { BenchSetup } from './setup.ts';
import { type Fix, NEW_YORK, pointIn, Wanderers } from './tracks.ts';

export type BenchFence = Partial<Fence> & { id: string; geometry: FenceGeometry };

export interface Workload {
  name: string;
  fences: BenchFence[];
  fixes: Fix[];
}

export const VEHICLE_COUNT = 10_000;
const ROUNDS = 100;
/** About 140 km square. At this size, an average point lies in one of the 100,000 circles. */
export const REGION: Box = { west: -75, south: 40.2, east: -73.35, north: 41.45 };
/**
 * Tile38 measures on a sphere, so its distances differ from ours by less than this share. The workloads keep
 * positions at least that far from a circle's edge, so that both servers raise the same alerts.
 */
const SPHERE_ERROR = 0.005;

export function polygonWorkload({ polygons, scale }: BenchSetup): Workload {
  const geometries = polygons.length > 0 ? polygons.flatMap(readGeometries) : madeUpPolygons();
  const fences = geometries.map((geometry, id) => ({ id: `p${id}`, geometry, marginMeters: 0 }));
  const name = `${fences.length.toLocaleString('en-US')} ${polygons.length > 0 ? 'real' : 'made-up'} polygons`;
  const random = new Random(1);
  return { name, fences, fixes: drive(startsIn(NEW_YORK, VEHICLE_COUNT, random), NEW_YORK, scale, random) };
}

export function circleWorkload({ scale }: BenchSetup, box = REGION): Workload {
  const random = new Random(2);
  const fences = startsIn(box, 100_000, random).map((center, id) =>
    circleAt(`c${id}`, center, Math.round(random.between(100, 400))),
  );
  const index = new ShapeIndex<{ shape: Shape; radiusMeters: number }>();
  for (const { geometry, radiusMeters = 0 } of fences) {
    index.add({ shape: createShape(geometry, radiusMeters * (1 + SPHERE_ERROR)), radiusMeters });
  }
  const found: { shape: Shape; radiusMeters: number }[] = [];
  const isNearEdge = ({ latitude, longitude }: Fix): boolean => {
    found.length = index.containing(latitude, longitude, found);
    return found.some(
      (circle) => circle.shape.distanceMeters(latitude, longitude) > circle.radiusMeters * (1 - SPHERE_ERROR),
    );
  };
  const fixes = drive(startsIn(box, VEHICLE_COUNT, random), box, scale, random, isNearEdge);
  return { name: '100,000 circles', fences, fixes };
}

export function tetherWorkload({ scale }: BenchSetup, vehicleCount = VEHICLE_COUNT): Workload {
  const random = new Random(3);
  const starts = startsIn(NEW_YORK, vehicleCount, random);
  const fences = starts.map(
    (center, vehicle): BenchFence => ({
      ...circleAt(`tether:v${vehicle}`, center, 1000),
      rule: 'keep-in',
      vehicles: [`v${vehicle}`],
    }),
  );
  const shapes = fences.map(({ geometry }) => createShape(geometry, 1000));
  const isNearEdge = ({ vehicle, latitude, longitude }: Fix): boolean =>
    Math.abs(shapes[vehicle].distanceMeters(latitude, longitude) - 1000) < 1000 * SPHERE_ERROR;
  const fixes = drive(starts, NEW_YORK, (scale * VEHICLE_COUNT) / vehicleCount, random, isNearEdge);
  return { name: `${vehicleCount.toLocaleString('en-US')} tethers`, fences, fixes };
}

export function startsIn(box: Box, count: number, random: Random): Point[] {
  return Array.from({ length: count }, () => pointIn(box, random));
}

export function circleAt(id: string, { latitude, longitude }: Point, radiusMeters: number): BenchFence {
  return {
    id,
    geometry: { type: 'Point', coordinates: [longitude, latitude] },
    radiusMeters,
    marginMeters: 0,
  };
}

/** A ragged ring around a point. */
export function blob(
  { latitude, longitude }: Point,
  degrees: number,
  vertexCount: number,
  random: Random,
): FenceGeometry {
  const ring = Array.from({ length: vertexCount }, (_, vertex) => {
    const angle = (2 * Math.PI * vertex) / vertexCount;
    const reach = degrees * (1 + 0.2 * Math.sin(7 * angle) + (random.between(-3, 3) * Math.PI) / vertexCount);
    return [longitude + 1.3 * reach * Math.cos(angle), latitude + reach * Math.sin(angle)];
  });
  return { type: 'Polygon', coordinates: [[...ring, ring[0]]] };
}

function drive(
  starts: Point[],
  box: Box,
  scale: number,
  random: Random,
  avoids?: (fix: Fix) => boolean,
): Fix[] {
  const wanderers = new Wanderers(starts, box, random);
  return Array.from({ length: Math.ceil(ROUNDS * scale) }, () => wanderers.round(avoids)).flat();
}

function readGeometries(file: string): FenceGeometry[] {
  const bytes = readFileSync(file);
  const { features } = JSON.parse((file.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString());
  return features.map(({ geometry }: { geometry: FenceGeometry }) => geometry);
}

function madeUpPolygons(): FenceGeometry[] {
  const random = new Random(4);
  return startsIn(NEW_YORK, 2590, random).map((center) =>
    blob(center, random.between(0.002, 0.005), 68, random),
  );
}
