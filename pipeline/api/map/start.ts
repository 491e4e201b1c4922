import type { MapStart } from '../../../schemas/map.ts';
import { MAP_LIMITS } from '../../../schemas/map.ts';
import type { Access } from '../../access/access.ts';
import { Pacer } from '../../concurrency/pacer.ts';
import type { Box } from '../../geo/box.ts';
import type { Context } from '../../stream/context.ts';
import { vehiclesInBox } from '../../vehicles/live-search.ts';
import { Extent } from './extent.ts';

const WORLD: Box = { west: -180, south: -90, east: 180, north: 90 };

/** Who the key is, which base map to draw, and where the key's vehicles and fences are. */
export async function describeMap(context: Context, access: Access): Promise<MapStart> {
  await context.syncCatalogue();
  const vehicles = await vehiclesInBox(context, access, WORLD, MAP_LIMITS.vehicles);
  const extent = new Extent();
  for (const { latitude, longitude } of vehicles)
    extent.add({ west: longitude, south: latitude, east: longitude, north: latitude });
  const pacer = new Pacer();
  for (const fence of context.catalogue.fences(access.owner)) {
    if (fence.kind === 'drawn') extent.add(fence.shape.box);
    if (pacer.isDue()) await pacer.pause();
  }
  return {
    role: access.role,
    owner: access.owner,
    isDemo: context.settings.isDemo === true,
    styleUrl: context.settings.mapStyleUrl,
    publicUrl: context.settings.publicUrl,
    bounds: extent.bounds,
  };
}
