import { SavedGeofencer } from '../pipeline/geofence/saved-geofencer.ts';
import type { LogRecord, OutgoingRecord } from '../pipeline/ports/log.ts';
import type { Step } from '../pipeline/ports/store.ts';
import { packAlerts } from '../pipeline/stream/blocks/alert-block.ts';
import { recycleColumns } from '../pipeline/stream/blocks/column-writer.ts';
import { kindOf } from '../pipeline/stream/blocks/packing.ts';
import { PositionRecords } from '../pipeline/stream/blocks/partitioning.ts';
import { type PositionBlock, unpackPositions } from '../pipeline/stream/blocks/position-block.ts';
import type { Context } from '../pipeline/stream/context.ts';
import { unpackErasure, unpackTick } from '../pipeline/stream/signals.ts';
import { STAGES } from '../pipeline/stream/stages.ts';
import type { Machine, StatefulTopology } from '../pipeline/stream/topology.ts';

/** No position packs smaller, so this overestimates a batch's rows. */
const MIN_ROW_BYTES = 28;

/** Checks each position against its vehicle's fences. It passes on the alerts, and the positions as it judged them. */
export const geofence: StatefulTopology = {
  ...STAGES.geofence,

  open({ catalogue }: Context, partition: number): Machine {
    const saved = new SavedGeofencer(catalogue);
    return {
      restore: (entries) => saved.restore(entries),
      decide: (records, nowMs) => decide(saved, partition, records, nowMs),
    };
  },
};

function decide(
  saved: SavedGeofencer,
  partition: number,
  records: readonly LogRecord[],
  nowMs: number,
): Step {
  const { geofencer } = saved;
  const bytes = records.reduce((sum, { value }) => sum + (value?.length ?? 0), 0);
  const tracks = new PositionRecords('tracks', partition, Math.ceil(bytes / MIN_ROW_BYTES));
  const outputs: OutgoingRecord[] = [];
  const flush = (): void => {
    for (const block of geofencer.alerts.take()) {
      outputs.push({ topic: 'events', partition, value: packAlerts(block), weight: block.rowCount });
      recycleColumns(block.columns.timeMs);
    }
    outputs.push(...tracks.take());
  };

  const blocks: PositionBlock[] = [];
  const judge = (): void => geofencer.takeAll(blocks.splice(0), (position) => tracks.add(position));

  saved.catchUp(nowMs);
  for (const { value } of records) {
    if (!value) continue;
    const kind = kindOf(value);
    if (kind === 'positions') {
      blocks.push(unpackPositions(value));
      continue;
    }
    judge();
    if (kind === 'tick') {
      geofencer.tick(unpackTick(value));
    } else if (kind === 'erasure') {
      saved.erase(unpackErasure(value).vehicleId);
      flush();
      outputs.push({ topic: 'events', partition, value }, { topic: 'tracks', partition, value });
    }
  }
  judge();
  flush();
  return { entries: saved.takeEntries(), outputs };
}
