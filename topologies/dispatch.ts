import { Dispatcher } from '../pipeline/dispatch/dispatcher.ts';
import { readOrderRecords } from '../pipeline/dispatch/order-intake.ts';
import { startDispatchTimers } from '../pipeline/dispatch/timers.ts';
import { BARRIERS } from '../pipeline/stream/barriers.ts';
import { STAGES } from '../pipeline/stream/stages.ts';
import type { Topology } from '../pipeline/stream/topology.ts';
import { worker } from './worker.ts';

/** Checks the users' orders topic, and passes what is sound on to dispatch, in the same order. */
export const orderIntake: Topology = worker(STAGES.orderIntake, {
  outputs: ['commands', 'rejected'],
  barriers: [],
  handle: async (batch, context) => context.runtime.log.append(await readOrderRecords(batch, context)),
});

/** Matches orders to couriers. Its topic has one partition, so one worker alone decides who holds whom. */
export const dispatch: Topology = worker(STAGES.dispatch, {
  outputs: ['assignments', 'rejected', 'commands'],
  barriers: [BARRIERS.positionsJudged],
  open: (context) => new Dispatcher(context),
  alongside: startDispatchTimers,
});
