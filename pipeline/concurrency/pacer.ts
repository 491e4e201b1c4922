import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 5;
const STEPS_BETWEEN_CLOCK_READS = 256;

/** Computations take turns, one in each pass of the event loop. However many there are, other work waits for one slice. */
let lastTurn: Promise<void> = Promise.resolve();

/** Cuts a long computation into slices of a few milliseconds, so that other work can run between them. */
export class Pacer {
  #steps = 0;
  #sliceEndMs = performance.now() + SLICE_MS;

  /** Counts the steps done, and says whether it is time to pause. A step should take at most about a microsecond. */
  isDue(steps = 1): boolean {
    this.#steps += steps;
    if (this.#steps < STEPS_BETWEEN_CLOCK_READS) return false;
    this.#steps = 0;
    return performance.now() >= this.#sliceEndMs;
  }

  async pause(): Promise<void> {
    lastTurn = lastTurn.then(() => setImmediate());
    await lastTurn;
    this.#sliceEndMs = performance.now() + SLICE_MS;
  }
}
