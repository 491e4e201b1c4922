import { readOrderRecords } from '../pipeline/dispatch/order-intake.ts';
import { STAGES } from '../pipeline/stream/stages.ts';
import type { StatelessTopology } from '../pipeline/stream/topology.ts';

/** Checks the users' orders topic, and passes what is sound on to dispatch, in the same order. */
export const orderIntake: StatelessTopology = {
  ...STAGES.orderIntake,
  handle: (batch, context) => context.runtime.log.append(readOrderRecords(batch, context)),
};
