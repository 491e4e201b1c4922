import type { Step } from '../../../ports/store.ts';
import { valueAt } from '../../../stream/entries.ts';
import { isVehicleKey, readPlace } from '../../../vehicles/vehicle-row.ts';
import { MAX_LONGITUDE, POLAR_LATITUDE } from '../redis-cells/geohash.ts';
import type { Argument } from '../redis-scripts.ts';

/**
 * A step's entries as the arguments of the commit script. There are four lists, each with its length before it:
 *
 * 1. Entries that are no vehicle's: the key, and the value or '' to delete it.
 * 2. Vehicles that go in the geohash index, as nearly all do: the id and the row.
 * 3. The same vehicles again, as GEOADD takes them: the longitude, the latitude and the id.
 * 4. Other vehicles: the id, the row or '' to delete it, and the latitude, or 'listed' if it has none, or 'hidden'.
 */
export function stateArguments({
  entries,
  holdsVehicles,
}: Pick<Step, 'entries' | 'holdsVehicles'>): Argument[] {
  const lists: Argument[][] = [[], [], [], []];
  const [others, placedRows, places, unplaced] = lists;
  // A key can come twice, as when a vehicle is erased and reports again. The lists keep no order between them.
  for (const [key, index] of new Map(entries.keys.map((each, place) => [each, place]))) {
    const value = valueAt(entries, index);
    if (!holdsVehicles || !isVehicleKey(key)) {
      others.push(key, value);
      continue;
    }
    const vehicle = value.length > 0 ? readPlace(value) : undefined;
    if (!vehicle?.isPlaced) unplaced.push(key, value, vehicle?.isListed ? 'listed' : 'hidden');
    else if (Math.abs(vehicle.latitude) > POLAR_LATITUDE) unplaced.push(key, value, vehicle.latitude);
    else {
      placedRows.push(key, value);
      places.push(Math.min(vehicle.longitude, MAX_LONGITUDE), vehicle.latitude, key);
    }
  }
  return lists.flatMap((list) => [list.length, ...list]);
}
