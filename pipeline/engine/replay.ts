import type { Fence } from '../../schemas/fence.ts';
import type { AlertBlock } from '../blocks/alert-block.ts';
import { type PositionBlock, PositionRow } from '../blocks/position-block.ts';
import { rowsByTime } from '../blocks/time-order.ts';
import { Catalogue } from './catalogue.ts';
import { fenceEntry } from './catalogue-records.ts';
import { Geofencer } from './geofencer.ts';

export interface ReplayCounts {
  positions: number;
  repeats: number;
  alerts: number;
  vehicles: number;
}

const ROWS_PER_YIELD = 16_384;
const TICK_INTERVAL_MS = 1000;

/**
 * Runs recorded positions through the rules in time order, as if each had arrived at the moment it was made.
 * Vehicles in a recording have no owner and no tags. Fences count whoever owns them.
 */
export function* replay(
  fences: readonly Fence[],
  positions: PositionBlock,
): Generator<AlertBlock, ReplayCounts> {
  const catalogue = new Catalogue();
  for (const [version, fence] of fences.entries())
    catalogue.apply(fenceEntry({ ...fence, owner: undefined }), version);
  const geofencer = new Geofencer(catalogue);
  geofencer.alerts.nowMs = Date.now();
  const counts: ReplayCounts = { positions: 0, repeats: 0, alerts: 0, vehicles: 0 };
  function* drain(): Generator<AlertBlock> {
    for (const block of geofencer.alerts.take()) {
      counts.alerts += block.rowCount;
      yield block;
    }
  }

  const rows = rowsByTime(positions.columns.timeMs);
  const position = new PositionRow();
  let nextTickMs = 0;
  for (let place = 0; place < positions.rowCount; place++) {
    position.read(positions, rows ? rows[place] : place).receivedAtMs = position.timeMs;
    if (position.timeMs >= nextTickMs) {
      geofencer.tick({ timeMs: position.timeMs - 1, upSinceMs: 0 });
      nextTickMs = position.timeMs + TICK_INTERVAL_MS;
    }
    counts[geofencer.take(position) === 'repeat' ? 'repeats' : 'positions']++;
    if (place % ROWS_PER_YIELD === 0) yield* drain();
  }
  if (positions.rowCount > 0) geofencer.tick({ timeMs: position.timeMs, upSinceMs: 0 });
  yield* drain();
  counts.vehicles = geofencer.fleet.slotsWhere(() => true).length;
  return counts;
}
