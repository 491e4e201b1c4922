import { setTimeout as sleep } from 'node:timers/promises';
import { finishWithin } from './deadline.ts';
import { Turns } from './turns.ts';

/** The share of the time for which this thread works, or waits for a core, when the machine counts as busy. */
const BUSY_UTILIZATION = 0.7;
const SAMPLE_MS = 250;
/** A server that hangs must not keep the other tasks from finding that out too. */
const MAX_TURN_MS = 1000;

/**
 * For work that can wait. While the thread is busy, tasks run one at a time, and each is followed by a rest as long as
 * itself. So they leave the cores to other work, and still never stop.
 */
export class GiveWay {
  readonly #turns = new Turns();
  #sample = performance.eventLoopUtilization();
  #isBusy = false;
  #restUntilMs = 0;

  async run<Result>(task: () => Promise<Result>): Promise<Result> {
    if (!this.#checkBusy()) return task();
    const inTurn = await this.#turns.run(async () => {
      await sleep(Math.max(0, this.#restUntilMs - performance.now()));
      const startMs = performance.now();
      const result = task();
      if (this.#checkBusy()) await finishWithin(MAX_TURN_MS, result);
      this.#restUntilMs = 2 * performance.now() - startMs;
      return { result };
    });
    return inTurn.result;
  }

  #checkBusy(): boolean {
    const { idle, active, utilization } = performance.eventLoopUtilization(this.#sample);
    if (idle + active >= SAMPLE_MS) {
      this.#sample = performance.eventLoopUtilization();
      this.#isBusy = utilization > BUSY_UTILIZATION;
    }
    return this.#isBusy;
  }
}
