const INTERVAL_MS = 100;
/** This many batches may run back to back, so that a light load never waits. */
const BURST = 20;

/**
 * Limits how often a stage takes a batch. A small batch costs nearly as much as a large one, so fewer and larger
 * batches save work. It is only for stages that no alert waits for.
 */
export class RateLimiter {
  #spentUntilMs = 0;

  /** Counts one batch, and says when the next may start, on the clock of `performance.now`. */
  take(nowMs = performance.now()): number {
    const creditMs = BURST * INTERVAL_MS;
    // Urgent batches run without waiting. The cap keeps them from lengthening the wait of later batches.
    this.#spentUntilMs = Math.min(Math.max(this.#spentUntilMs, nowMs), nowMs + creditMs) + INTERVAL_MS;
    return this.#spentUntilMs - creditMs;
  }
}
