import { Catalogue } from '../../pipeline/fences/catalogue.ts';
import { SavedGeofencer } from '../../pipeline/geofence/saved-geofencer.ts';
import { MemoryCells } from '../../pipeline/runtime/embedded/memory-cells.ts';
import { PositionBlockWriter, PositionRow } from '../../pipeline/stream/blocks/position-block.ts';
import { showVehicle } from '../../pipeline/vehicles/show-vehicle.ts';

export const START_MS = Date.UTC(2027, 0, 1);

/** Times are in seconds after the start. */
export function blockOf(...positions) {
  const writer = new PositionBlockWriter();
  for (const { at = 0, received = at, attributes, ...fields } of positions.flat()) {
    const row = Object.assign(new PositionRow(), { vehicleId: 'bus', latitude: 1, longitude: 2 }, fields);
    row.timeMs = START_MS + at * 1000;
    row.receivedAtMs = START_MS + received * 1000;
    row.attributes = attributes ? JSON.stringify(attributes) : '';
    writer.add(row);
  }
  return writer.finish();
}

/** The geofence engine, with no fences, and the cells that search its vehicles. `commit` saves each of its steps. */
export function fleetOn(cells, commit = async (_step) => {}) {
  const catalogue = new Catalogue();
  const saved = new SavedGeofencer(catalogue);
  cells.searchIn?.(saved.geofencer.vehicles);
  const step = (act) => {
    saved.begin(START_MS);
    act();
    return commit({ entries: saved.takeEntries(), holdsVehicles: true, outputs: [] });
  };
  return {
    cells,
    saved,
    place: (blocks) => step(() => saved.geofencer.takeAll(blocks)),
    remove: (vehicleId) => step(() => saved.remove(vehicleId)),
    expire: (seconds) => step(() => saved.expire(START_MS + seconds * 1000)),
    /** As users see it. */
    async get(vehicleId) {
      const [last] = await cells.lastPositions([vehicleId]);
      if (!last) return undefined;
      const { tags: _tags, ...shown } = showVehicle(catalogue, vehicleId, last);
      return shown;
    },
  };
}

export function fleetInMemory() {
  return fleetOn(new MemoryCells());
}
