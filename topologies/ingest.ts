import type { Batch } from '../pipeline/ports/log.ts';
import { receive } from '../pipeline/positions/source.ts';
import { KAFKA } from '../pipeline/positions/sources/kafka.ts';
import { awaitBarrier, BARRIERS } from '../pipeline/stream/barriers.ts';
import type { Context } from '../pipeline/stream/context.ts';
import { STAGES } from '../pipeline/stream/stages.ts';
import type { StatelessTopology } from '../pipeline/stream/topology.ts';

const MAX_FENCE_WAIT_MS = 30_000;

/** Reads the users' telemetry topic. A record that makes no sense is set aside, and stops nothing. */
export const ingest: StatelessTopology = {
  ...STAGES.ingest,

  async handle({ partition, records }: Batch, context: Context): Promise<void> {
    // A fence that was produced before these positions must be in force for them.
    const after = awaitBarrier(context, BARRIERS.fencesTakenIn, MAX_FENCE_WAIT_MS);
    await receive(
      context,
      KAFKA,
      records.map((record) => ({ partition, record })),
      { after },
    );
  },
};
