import { hash } from 'node:crypto';
import type { FenceGeometry } from '../../../schemas/fence.ts';
import { MAP_LIMITS, type MapDot, type MapFence, type MapFences } from '../../../schemas/map.ts';
import { fenceDisplayName } from '../../../schemas/names.ts';
import { type Access, vehicleNameFor } from '../../access/access.ts';
import { Pacer } from '../../concurrency/pacer.ts';
import type { LiveFence } from '../../fences/live-fence.ts';
import { type Box, boxCenter, boxesOverlap, widthDegrees } from '../../geo/box.ts';
import type { Context } from '../../stream/context.ts';

/** Detail finer than this share of the view is under a pixel. */
const STEPS_ACROSS_VIEW = 4000;
const DOTS_ACROSS_VIEW = 120;
/** A fence that is smaller than this share of the view is a few pixels wide. */
const SPECK_SHARE = 1 / 200;

/**
 * The largest fences in view, with no more detail than the view can show, and dots for the others. One with no geometry
 * is in every view.
 */
export async function fencesInView(
  context: Context,
  access: Access,
  box: Box,
  knownStamp?: string,
): Promise<MapFences> {
  await context.syncCatalogue();
  const found: LiveFence[] = [];
  const sizes: number[] = [];
  let newestVersion = -1;
  const pacer = new Pacer();
  for (const fence of context.catalogue.fences(access.owner)) {
    if (pacer.isDue()) await pacer.pause();
    const bounds = fence.shape.box;
    if (!boxesOverlap(box, bounds)) continue;
    found.push(fence);
    sizes.push(sizeOf(bounds));
    newestVersion = Math.max(newestVersion, fence.version);
  }
  // An edit in view raises the newest version, and a deletion lowers the count.
  const stamp = hash('sha256', JSON.stringify([box, found.length, newestVersion]), 'base64url').slice(0, 16);
  if (stamp === knownStamp) return { stamp };

  const step = Math.min(widthDegrees(box), box.north - box.south) / STEPS_ACROSS_VIEW;
  const vehicleNameOf = (vehicleId: string): string | undefined => vehicleNameFor(context, access, vehicleId);
  const items: MapFence[] = [];
  let vertexCount = 0;
  const drawn = new Set<LiveFence>();
  for (const fence of largest(found, sizes, box)) {
    if (vertexCount > MAP_LIMITS.vertices) break;
    drawn.add(fence);
    const { definition } = fence;
    const { id, owner, rule, radiusMeters, everywhere } = definition;
    const name = fenceDisplayName(definition, vehicleNameOf);
    const geometry =
      definition.geometry &&
      mapLines(definition.geometry, (line) => {
        const kept = thin(line, step);
        vertexCount += kept.length;
        return kept;
      });
    items.push({ id, owner, name, rule, geometry, radiusMeters, everywhere });
  }
  const others = found.filter((fence) => fence.kind === 'drawn' && !drawn.has(fence));
  return { stamp, items, dots: await dotsOf(others, box), isPartial: items.length < found.length };
}

/** One for each square of a grid over the view that holds a fence's middle, so no part with fences looks empty. */
async function dotsOf(fences: readonly LiveFence[], view: Box): Promise<MapDot[]> {
  const across = widthDegrees(view) / DOTS_ACROSS_VIEW;
  const up = (view.north - view.south) / DOTS_ACROSS_VIEW;
  const square = (steps: number): number =>
    Math.max(0, Math.min(DOTS_ACROSS_VIEW - 1, Math.floor(steps) || 0));
  const rounded = (degrees: number): number => Math.round(degrees * 1e6) / 1e6;
  const dots = new Map<number, MapDot>();
  const pacer = new Pacer();
  for (const { shape, rule } of fences) {
    if (pacer.isDue()) await pacer.pause();
    const { latitude, longitude } = boxCenter(shape.box);
    const column = square(((longitude - view.west + 360) % 360) / across);
    const key = square((latitude - view.south) / up) * DOTS_ACROSS_VIEW + column;
    if (!dots.has(key))
      dots.set(key, [rounded(longitude), rounded(latitude), rounded(widthDegrees(shape.box)), rule]);
  }
  return [...dots.values()];
}

/** In a crowd, specks are left out. Those that were picked would lie together, and look like a place with more fences. */
function largest(fences: readonly LiveFence[], sizes: readonly number[], view: Box): LiveFence[] {
  const count = MAP_LIMITS.fences;
  const least =
    fences.length > count
      ? Math.max(new Float64Array(sizes).sort()[fences.length - count], SPECK_SHARE * sizeOf(view))
      : 0;
  return [...sizes.keys()]
    .filter((place) => sizes[place] >= least)
    .sort((a, b) => sizes[b] - sizes[a])
    .slice(0, count)
    .map((place) => fences[place]);
}

function sizeOf(box: Box): number {
  return widthDegrees(box) + box.north - box.south;
}

function mapLines(geometry: FenceGeometry, change: (line: number[][]) => number[][]): FenceGeometry {
  switch (geometry.type) {
    case 'Point':
      return geometry;
    case 'LineString':
      return { type: geometry.type, coordinates: change(geometry.coordinates) };
    case 'MultiLineString':
    case 'Polygon':
      return { type: geometry.type, coordinates: geometry.coordinates.map(change) };
    case 'MultiPolygon':
      return { type: geometry.type, coordinates: geometry.coordinates.map((rings) => rings.map(change)) };
  }
}

/** Drops each vertex within a step of the one kept before it. A ring keeps the four that it needs. */
function thin(line: number[][], step: number): number[][] {
  const kept = [line[0]];
  for (let index = 1; index < line.length; index++) {
    const [x, y] = line[index];
    const [lastX, lastY] = kept[kept.length - 1];
    const isNeeded = line.length - index <= Math.max(1, 4 - kept.length);
    if (isNeeded || Math.abs(x - lastX) > step || Math.abs(y - lastY) > step) kept.push(line[index]);
  }
  return kept;
}
