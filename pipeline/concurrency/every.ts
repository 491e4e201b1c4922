import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Stop } from '../ports/log.ts';

/**
 * Runs a task now, and again `intervalMs` after each run ends. If it keeps failing, only the first failure is
 * logged.
 */
export function every(intervalMs: number, task: () => Promise<void>, logger: Logger): Stop {
  const stopping = new AbortController();
  const { signal } = stopping;
  const loop = (async (): Promise<void> => {
    let isFailing = false;
    while (!signal.aborted) {
      try {
        await task();
        isFailing = false;
      } catch (error) {
        if (!isFailing && !signal.aborted)
          logger.warn({ err: error }, 'A periodic task failed; it will run again');
        isFailing = true;
      }
      await sleep(intervalMs, undefined, { signal }).catch(() => {});
    }
  })();
  return (): Promise<void> => {
    stopping.abort();
    return loop;
  };
}
