import type { Bounds, MapStart } from '../../schemas/map.ts';
import { MAP_LIMITS } from '../../schemas/map.ts';
import { type Box, widthDegrees } from '../geo/box.ts';
import type { Context } from '../runner/context.ts';
import type { Access } from './access.ts';
import { vehiclesInBox } from './live-search.ts';

const WORLD: Box = { west: -180, south: -90, east: 180, north: 90 };

/** Who the key is, which base map to draw, and where the key's vehicles and fences are. */
export async function describeMap(context: Context, access: Access): Promise<MapStart> {
  await context.syncCatalogue();
  const vehicles = await vehiclesInBox(context, access, WORLD, MAP_LIMITS.vehicles);
  const boxes = vehicles.map(
    ({ latitude, longitude }): Box => ({
      west: longitude,
      south: latitude,
      east: longitude,
      north: latitude,
    }),
  );
  for (const fence of context.catalogue.fences(access.owner)) boxes.push(fence.shape.box);
  return {
    role: access.role,
    owner: access.owner,
    isDemo: context.settings.isDemo === true,
    styleUrl: context.settings.mapStyleUrl,
    bounds: boundsOf(boxes),
  };
}

/** Holds all the boxes, going across 180° if that is narrower. */
export function boundsOf(boxes: readonly Box[]): Bounds | undefined {
  if (boxes.length === 0) return undefined;
  const [plain, across] = [0, 360].map((shift) => {
    const bounds: Bounds = [Infinity, 90, -Infinity, -90];
    for (const box of boxes) {
      const west = box.west < 0 ? box.west + shift : box.west;
      bounds[0] = Math.min(bounds[0], west);
      bounds[1] = Math.min(bounds[1], box.south);
      bounds[2] = Math.max(bounds[2], west + widthDegrees(box));
      bounds[3] = Math.max(bounds[3], box.north);
    }
    return bounds;
  });
  const [west, south, east, north] =
    across[0] < 180 && across[2] - across[0] < plain[2] - plain[0] ? across : plain;
  return [west, south, Math.min(east, west + 360), north];
}
