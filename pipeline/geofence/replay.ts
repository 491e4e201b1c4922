import type { Fence } from '../../schemas/fence.ts';
import type { StopRule } from '../../schemas/trip.ts';
import { Catalogue } from '../fences/catalogue.ts';
import { fenceEntry } from '../fences/catalogue-records.ts';
import { type AlertBlock, AlertBlockWriter, AlertRow } from '../stream/blocks/alert-block.ts';
import { recycleColumns } from '../stream/blocks/column-writer.ts';
import { MAX_BLOCK_ROWS } from '../stream/blocks/partitioning.ts';
import type { PositionBlock, PositionRow } from '../stream/blocks/position-block.ts';
import { inTimeOrder, rowsByTime } from '../stream/blocks/time-order.ts';
import { Geofencer } from './geofencer.ts';

export interface ReplayCounts {
  positions: number;
  repeats: number;
  alerts: number;
  vehicles: number;
}

export interface ReplayOptions {
  stopRule?: StopRule;
  /** Starts what applies the `around` fences, if there are any. */
  startAround?(
    catalogue: Catalogue,
    geofencer: Geofencer,
  ): { advance(timeMs: number, isLast: boolean): void };
  /** Is given the engine after the last alert, with the time of the last position. */
  onEnd?(geofencer: Geofencer, endMs: number): void;
}

const MAX_STRETCH_ROWS = 200_000;
const TICK_INTERVAL_MS = 1000;

/**
 * Runs recorded positions through the rules in time order, as if each had arrived at the moment it was made.
 * Vehicles in a recording have no owner and no tags. Fences count whoever owns them.
 */
export function* replay(
  fences: readonly Fence[],
  positions: PositionBlock,
  { stopRule, startAround, onEnd }: ReplayOptions = {},
): Generator<AlertBlock, ReplayCounts> {
  const catalogue = new Catalogue();
  for (const [version, fence] of fences.entries())
    catalogue.apply(fenceEntry({ ...fence, owner: undefined }), version);
  const geofencer = new Geofencer(catalogue, stopRule);
  geofencer.alerts.nowMs = Date.now();
  const counts: ReplayCounts = { positions: 0, repeats: 0, alerts: 0, vehicles: 0 };
  geofencer.keep = ({ revision }: PositionRow): void => {
    if (revision === 1) counts.positions++;
  };
  const around = catalogue.aroundFences.size > 0 ? startAround?.(catalogue, geofencer) : undefined;
  const ordered = inTimeOrder(positions);
  const { timeMs } = ordered.columns;
  // Timers need ticks between the positions. Without them, long stretches can be judged a vehicle at a time.
  const hasTimers = catalogue.hasTimers || [...catalogue.aroundFences].some((fence) => fence.hasTimers);
  const stretchMs = hasTimers ? TICK_INTERVAL_MS : Number.POSITIVE_INFINITY;
  let writer = new AlertBlockWriter(MAX_BLOCK_ROWS);
  let yieldedAtRow = 0;
  const finishBlock = (): AlertBlock => {
    const block = writer.finish();
    counts.alerts += block.rowCount;
    writer = new AlertBlockWriter(MAX_BLOCK_ROWS);
    return block;
  };
  for (let start = 0, end = 0; start < ordered.rowCount; start = end) {
    const lastRow = Math.min(ordered.rowCount, start + MAX_STRETCH_ROWS);
    while (end < lastRow && timeMs[end] - timeMs[start] < stretchMs) end++;
    geofencer.tick({ timeMs: timeMs[start] - 1, upSinceMs: 0 });
    geofencer.takeAll([stretchOf(ordered, start, end)]);
    if (end === ordered.rowCount) {
      geofencer.endWaits();
      geofencer.tick({ timeMs: timeMs[end - 1], upSinceMs: 0 });
    }
    around?.advance(timeMs[end - 1], end === ordered.rowCount);
    if (end < Math.min(ordered.rowCount, yieldedAtRow + MAX_STRETCH_ROWS)) continue;
    // An alert that has waited is dated before some that were raised meanwhile, so they are sorted in long runs.
    for (const alert of inOrder(geofencer.alerts.take())) {
      writer.add(alert);
      if (writer.rowCount === MAX_BLOCK_ROWS) yield finishBlock();
    }
    if (writer.rowCount > 0) yield finishBlock();
    yieldedAtRow = end;
  }
  counts.repeats =
    ordered.rowCount - counts.positions - ordered.columns.signOfLife.filter((sign) => sign > 0).length;
  counts.vehicles = geofencer.vehicles.listedCount;
  onEnd?.(geofencer, timeMs[ordered.rowCount - 1]);
  return counts;
}

function stretchOf(block: PositionBlock, start: number, end: number): PositionBlock {
  const views = Object.entries(block.columns).map(([name, column]) => [name, column.subarray(start, end)]);
  const columns = Object.fromEntries(views) as PositionBlock['columns'];
  columns.receivedAtMs = columns.timeMs;
  return { ...block, rowCount: end - start, vehicleIds: block.vehicleIds.slice(start, end), columns };
}

function* inOrder(blocks: readonly AlertBlock[]): Generator<AlertRow> {
  const timeMs = new Float64Array(blocks.reduce((sum, block) => sum + block.rowCount, 0));
  const blockNumbers = new Uint32Array(timeMs.length);
  const starts = [0];
  for (const [number, { columns, rowCount }] of blocks.entries()) {
    starts.push(starts[number] + rowCount);
    timeMs.set(columns.timeMs, starts[number]);
    blockNumbers.fill(number, starts[number], starts[number + 1]);
  }
  const alert = new AlertRow();
  for (const place of rowsByTime(timeMs) ?? timeMs.keys()) {
    yield alert.read(blocks[blockNumbers[place]], place - starts[blockNumbers[place]]);
  }
  for (const block of blocks) recycleColumns(block.columns.timeMs);
}
