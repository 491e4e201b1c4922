import { takeInFences } from '../pipeline/fences/fence-intake.ts';
import { receive } from '../pipeline/positions/source.ts';
import { KAFKA } from '../pipeline/positions/sources/kafka.ts';
import { awaitBarrier, BARRIERS } from '../pipeline/stream/barriers.ts';
import { textReader } from '../pipeline/stream/encodings/record-text.ts';
import { STAGES } from '../pipeline/stream/stages.ts';
import type { Topology } from '../pipeline/stream/topology.ts';
import { worker } from './worker.ts';

const MAX_FENCE_WAIT_MS = 30_000;

/** Checks the users' fences topic and copies it into the catalogue. */
export const fenceIntake: Topology = worker(STAGES.fenceIntake, {
  outputs: ['catalogue', 'positions', 'rejected'],
  // A tether with no centre is placed at its vehicle's last position.
  barriers: [BARRIERS.positionsInLogJudged],
  handle: takeInFences,
});

/** Reads the users' telemetry topic. A record that makes no sense is set aside, and stops nothing. */
export const ingest: Topology = worker(STAGES.ingest, {
  outputs: ['positions', 'rejected'],
  // A fence that was produced before a position must be in force for it.
  barriers: [BARRIERS.fencesTakenIn],
  async handle({ partition, records }, context): Promise<void> {
    const textOf = await textReader(context.settings.cluster, 'telemetry', records);
    const after = awaitBarrier(context, BARRIERS.fencesTakenIn, MAX_FENCE_WAIT_MS);
    await receive(
      context,
      KAFKA,
      records.map((record) => ({ partition, record, textOf })),
      { after },
    );
  },
});
