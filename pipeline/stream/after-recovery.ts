import { every } from '../concurrency/every.ts';
import type { Stop } from '../ports/log.ts';
import type { Context } from './context.ts';

const POLL_MS = 200;

/** Runs a task `delayMs` after each time that the store recovers from a loss, and again until it succeeds. */
export function afterRecovery(
  { runtime, logger }: Context,
  delayMs: number,
  task: () => Promise<void>,
): Stop {
  let dueAtMs = Number.POSITIVE_INFINITY;
  const stopListening = runtime.store.onRecovery?.(() => {
    dueAtMs = Date.now() + delayMs;
  });
  if (!stopListening) return async (): Promise<void> => {};
  async function runIfDue(): Promise<void> {
    const servedMs = dueAtMs;
    if (servedMs > Date.now()) return;
    await task();
    if (dueAtMs === servedMs) dueAtMs = Number.POSITIVE_INFINITY;
  }
  const stopPolling = every(POLL_MS, runIfDue, logger);
  return async (): Promise<void> => {
    stopListening();
    // Not awaited: the task may be waiting for a server that is down.
    void stopPolling();
  };
}
