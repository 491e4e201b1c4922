import { Dispatcher } from '../pipeline/dispatch/dispatcher.ts';
import { startDispatchTimers } from '../pipeline/dispatch/timers.ts';
import { STAGES } from '../pipeline/stream/stages.ts';
import type { StatefulTopology } from '../pipeline/stream/topology.ts';

/** Matches orders to couriers. Its topic has one partition, so one worker alone decides who holds whom. */
export const dispatch: StatefulTopology = {
  ...STAGES.dispatch,
  open: (context) => new Dispatcher(context),
  alongside: async (context) => startDispatchTimers(context),
};
