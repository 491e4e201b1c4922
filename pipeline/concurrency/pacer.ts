import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 5;
const STEPS_BETWEEN_CLOCK_READS = 256;

/** Cuts a long computation into slices, between which the process serves everything else. */
export class Pacer {
  #steps = 0;
  #sliceEndMs = performance.now() + SLICE_MS;

  /** A step is about a microsecond of work, or less. */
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
