import { TOPICS } from '../../../schemas/topics.ts';
import { RateLimiter } from '../../concurrency/rate-limiter.ts';
import type { Subscription } from '../../ports/log.ts';

export const GATHER_STEP_MS = 3;
/** Batches grow while positions come quicker than one in this time, and shrink otherwise. */
const GATHER_MS_PER_POSITION = 0.01;

/** Called after each batch. It gives the time, by `performance.now`, until which the next batch may be left to grow. */
export type Pace = (handledWeight: number, pendingWeight: number) => number;

/** Undefined for a stage that takes its records as they come. */
export function paceOf({ topic, canWait }: Subscription): Pace | undefined {
  if (TOPICS[topic].inlet) return gatherPositions;
  if (!canWait) return undefined;
  const rateLimiter = new RateLimiter();
  return () => rateLimiter.take();
}

function gatherPositions(handledWeight: number, pendingWeight: number): number {
  // If more records came during the batch, a short wait spreads the fixed cost of the next over more of them.
  const leastMs = pendingWeight > 0 ? GATHER_STEP_MS + 1 : 0;
  return performance.now() + Math.max(leastMs, handledWeight * GATHER_MS_PER_POSITION);
}
