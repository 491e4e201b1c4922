import type { Batch } from '../pipeline/ports/log.ts';
import { takeIn } from '../pipeline/positions/intake.ts';
import { PositionReader } from '../pipeline/positions/position-reader.ts';
import { awaitBarrier, BARRIERS } from '../pipeline/stream/barriers.ts';
import { eachInTimeOrder } from '../pipeline/stream/blocks/time-order.ts';
import type { Context } from '../pipeline/stream/context.ts';
import { kafkaSource, type RefusedInput } from '../pipeline/stream/rejections.ts';
import { STAGES } from '../pipeline/stream/stages.ts';
import type { StatelessTopology } from '../pipeline/stream/topology.ts';

const MAX_FENCE_WAIT_MS = 30_000;
const decoder = new TextDecoder();

/** Reads the users' telemetry topic. A record that makes no sense is set aside, and stops nothing. */
export const ingest: StatelessTopology = {
  ...STAGES.ingest,

  async handle({ partition, records }: Batch, context: Context): Promise<void> {
    const { settings, catalogue } = context;
    // A fence that was produced before these positions must be in force for them.
    const fencesTakenIn = awaitBarrier(context, BARRIERS.fencesTakenIn, MAX_FENCE_WAIT_MS);
    const reader = new PositionReader(
      { receivedAtMs: Date.now(), timeZone: settings.timeZone, mapping: settings.mapping },
      records.length,
    );
    const refused: RefusedInput[] = [];
    const recordEnds: number[] = [];
    for (const record of records) {
      const firstIndex = reader.count;
      if (!record.value) reader.reject('the record has no value', '');
      else reader.addText(decoder.decode(record.value), { key: record.key, timeMs: record.timeMs });
      for (let next = refused.length; next < reader.rejected.length; next++) {
        const { index, reason, input, vehicleId } = reader.rejected[next];
        const owner = vehicleId === undefined ? undefined : catalogue.profileOf(vehicleId).owner;
        const source = kafkaSource(context, 'telemetry', partition, record);
        refused.push({ reason, input, vehicleId, owner, serial: index - firstIndex, ...source });
      }
      recordEnds.push(reader.count - reader.rejected.length);
    }
    await fencesTakenIn;
    await takeIn(context, eachInTimeOrder(reader.finish(), recordEnds), refused);
  },
};
