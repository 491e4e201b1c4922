const INTERVAL_MS = 100;
/** This many batches may follow each other at once, so that a light load never waits. */
const BURST = 20;

/** Spaces out the batches of a stage that no alert waits for. Small ones cost nearly as much as large ones do. */
export class RateLimiter {
  #spentUntilMs = 0;

  /** Counts one batch, and says when the next may start, on the clock of `performance.now`. */
  take(nowMs = performance.now()): number {
    const creditMs = BURST * INTERVAL_MS;
    // Batches that could not wait run up no debt.
    this.#spentUntilMs = Math.min(Math.max(this.#spentUntilMs, nowMs), nowMs + creditMs) + INTERVAL_MS;
    return this.#spentUntilMs - creditMs;
  }
}
