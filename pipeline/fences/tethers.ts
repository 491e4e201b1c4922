import type { Point } from '../geo/box.ts';
import { awaitBarrier, BARRIERS } from '../stream/barriers.ts';
import type { Context } from '../stream/context.ts';
import { unplacedTetherVehicle } from './read-fence.ts';

const MAX_WAIT_MS = 2000;

/** The last positions of the vehicles whose tethers, among these fences, give no centre. */
export async function tetherCenters(
  context: Context,
  values: readonly unknown[],
): Promise<Map<string, Point>> {
  const vehicleIds = values.flatMap((value) => unplacedTetherVehicle(value) ?? []);
  if (vehicleIds.length === 0) return new Map();
  await awaitBarrier(context, BARRIERS.positionsInLogJudged, MAX_WAIT_MS);
  const vehicles = await context.runtime.cells.lastPositions(vehicleIds);
  return new Map(
    vehicles.flatMap((last) => (last && !Number.isNaN(last.latitude) ? [[last.vehicleId, last]] : [])),
  );
}
