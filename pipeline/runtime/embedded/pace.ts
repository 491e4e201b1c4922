import { RateLimiter } from '../../concurrency/rate-limiter.ts';
import type { Subscription } from '../../ports/log.ts';

export const GATHER_STEP_MS = 3;
/** Batches grow while positions come quicker than one in this time, and shrink otherwise. */
const GATHER_MS_PER_POSITION = 0.01;

/** Says after each batch until when the next may build up, on the clock of `performance.now`. */
export type Pace = (handledWeight: number, pendingWeight: number) => number;

/** Undefined for a stage that takes its records as they come. */
export function paceOf({ topic, canWait }: Subscription): Pace | undefined {
  if (topic === 'positions') return gatherPositions;
  if (!canWait) return undefined;
  const rateLimiter = new RateLimiter();
  return () => rateLimiter.take();
}

function gatherPositions(handledWeight: number, pendingWeight: number): number {
  // More came while it worked, so a step's wait will spread the fixed cost of a batch over more records.
  const leastMs = pendingWeight > 0 ? GATHER_STEP_MS + 1 : 0;
  return performance.now() + Math.max(leastMs, handledWeight * GATHER_MS_PER_POSITION);
}
