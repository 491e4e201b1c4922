import type { Position } from '../../schemas/position.ts';
import { awaitBarrier, BARRIERS } from '../stream/barriers.ts';
import type { Context } from '../stream/context.ts';
import { unplacedTetherVehicle } from './read-fence.ts';

const MAX_WAIT_MS = 2000;

/** The last positions of the vehicles whose tethers, among these fences, give no centre. */
export async function tetherCenters(
  context: Context,
  values: readonly unknown[],
): Promise<Map<string, Position>> {
  const vehicleIds = values.flatMap((value) => unplacedTetherVehicle(value) ?? []);
  if (vehicleIds.length === 0) return new Map();
  await awaitBarrier(context, BARRIERS.positionsLocated, MAX_WAIT_MS);
  const positions = await context.runtime.cells.get(vehicleIds);
  return new Map(positions.flatMap((position) => (position ? [[position.vehicleId, position]] : [])));
}
