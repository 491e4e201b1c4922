import { archiveBlocks, archiveRejections, startRetention } from '../pipeline/history/archive.ts';
import { STAGES } from '../pipeline/stream/stages.ts';
import type { StatelessTopology } from '../pipeline/stream/topology.ts';

/** Writes positions to the history, and drops what has outlived its retention. */
export const archive: StatelessTopology = {
  ...STAGES.archive,
  feedsView: true,
  canWait: true,
  handle: ({ records }, context) => archiveBlocks(context, STAGES.archive.source, records),
  alongside: startRetention,
};

export const archiveAlerts: StatelessTopology = {
  ...STAGES.archiveAlerts,
  feedsView: true,
  canWait: true,
  handle: ({ records }, context) => archiveBlocks(context, STAGES.archiveAlerts.source, records),
};

export const archiveRejected: StatelessTopology = {
  ...STAGES.archiveRejected,
  feedsView: true,
  canWait: true,
  handle: ({ records }, context) => archiveRejections(context, records),
};
