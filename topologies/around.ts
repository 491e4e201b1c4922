import { AroundMachine, countWaiting } from '../pipeline/around/around-machine.ts';
import { STAGES } from '../pipeline/stream/stages.ts';
import type { Topology } from '../pipeline/stream/topology.ts';
import { worker } from './worker.ts';

/** Compares vehicles with those in the geohash cells around them, for the fences that move. */
export const around: Topology = worker(STAGES.around, {
  outputs: ['events'],
  barriers: [],
  open: (context) => new AroundMachine(context),
  heldCount: countWaiting,
});
