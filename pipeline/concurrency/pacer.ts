import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 5;
const STEPS_BETWEEN_CLOCK_READS = 256;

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
    await setImmediate();
    this.#sliceEndMs = performance.now() + SLICE_MS;
  }
}
