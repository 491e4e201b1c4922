import { announceAlerts } from '../pipeline/geofence/announce.ts';
import { GeofenceMachine } from '../pipeline/geofence/geofence-machine.ts';
import { countRepairs, repairBatch, startWaking } from '../pipeline/geofence/repair/repair-batch.ts';
import { startUpkeep } from '../pipeline/geofence/upkeep.ts';
import { BARRIERS } from '../pipeline/stream/barriers.ts';
import { withExpressLane } from '../pipeline/stream/express-lane.ts';
import { STAGES } from '../pipeline/stream/stages.ts';
import type { Topology } from '../pipeline/stream/topology.ts';
import { worker } from './worker.ts';

/** Keeps each vehicle's row, and checks each position against its fences. It passes on the alerts and the positions. */
export const geofence: Topology = worker(STAGES.geofence, {
  outputs: ['tracks', 'events', 'nearby', 'positions', 'rejected'],
  barriers: [],
  open: (context, partition) => new GeofenceMachine(context, partition),
  alongside: startUpkeep,
});

/** Works out what late positions and look-backs change. It sends that to `geofence`, which alone raises alerts. */
export const repair: Topology = worker(STAGES.repair, {
  outputs: ['positions', 'tracks'],
  barriers: [BARRIERS.historyWritten, BARRIERS.positionsInLogJudged],
  canWait: true,
  handle: repairBatch,
  heldCount: countRepairs,
  alongside: startWaking,
});

/**
 * Writes each alert as JSON to the topic that users consume. It is a stage of its own, so that a topic of theirs that
 * refuses us holds up no text and no webhook.
 */
export const announce: Topology = worker(STAGES.announce, {
  outputs: ['alerts'],
  barriers: [],
  handle: withExpressLane('skip', announceAlerts),
});
