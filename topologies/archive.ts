import { archiveBlocks, archiveRejections, startRetention } from '../pipeline/history/archive.ts';
import { BARRIERS } from '../pipeline/stream/barriers.ts';
import { withExpressLane } from '../pipeline/stream/express-lane.ts';
import { STAGES } from '../pipeline/stream/stages.ts';
import type { Topology } from '../pipeline/stream/topology.ts';
import { worker } from './worker.ts';

const WRITES_HISTORY = { feedsView: true, canWait: true };

/** Writes positions to the history, and drops what has outlived its retention. */
export const archive: Topology = worker(STAGES.archive, {
  ...WRITES_HISTORY,
  outputs: ['rejected'],
  barriers: [BARRIERS.rejectionsWritten],
  handle: ({ records }, context, confirm) => archiveBlocks(context, STAGES.archive.source, records, confirm),
  alongside: startRetention,
});

export const archiveAlerts: Topology = worker(STAGES.archiveAlerts, {
  ...WRITES_HISTORY,
  outputs: ['rejected'],
  barriers: [],
  handle: withExpressLane('repeat', ({ records }, context, confirm) =>
    archiveBlocks(context, STAGES.archiveAlerts.source, records, confirm),
  ),
});

export const archiveRejected: Topology = worker(STAGES.archiveRejected, {
  ...WRITES_HISTORY,
  outputs: [],
  barriers: [],
  handle: ({ records }, context, confirm) =>
    archiveRejections(
      context,
      records.map(({ content }) => content),
      confirm,
    ),
});

/** Copies fences to where Kibana can draw them, without their recipients. */
export const mirrorFences: Topology = worker(STAGES.mirrorFences, {
  outputs: [],
  barriers: [],
  async handle({ records }, { runtime }): Promise<void> {
    const fences = records.map(({ content }) => content).filter((entry) => entry.kind === 'fence');
    await runtime.history.mirror?.writeFences(
      fences.map(({ owner, id, value }) => ({ owner, id, fence: value && { ...value, notify: undefined } })),
    );
  },
});

/** Copies the latest state of each order, for the dispatch dashboard. */
export const mirrorOrders: Topology = worker(STAGES.mirrorOrders, {
  outputs: [],
  barriers: [],
  async handle({ records }, { runtime }): Promise<void> {
    await runtime.history.mirror?.writeOrders(records.map(({ content }) => content));
  },
});
