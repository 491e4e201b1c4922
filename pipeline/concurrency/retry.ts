import { setTimeout as sleep } from 'node:timers/promises';

const FIRST_DELAY_MS = 50;
const MAX_DELAY_MS = 3000;
const LOG_INTERVAL_MS = 30_000;

interface RetryOptions {
  signal: AbortSignal;
  /**
   * `isWorthLogging` is true for the first failure and then every 30 seconds, so an outage does not flood the log.
   */
  onFailure(error: unknown, isWorthLogging: boolean): void;
}

/** Rejects only when the signal aborts. */
export async function retryUntilDone<Result>(
  attempt: () => Promise<Result>,
  { signal, onFailure }: RetryOptions,
): Promise<Result> {
  let loggedAtMs = 0;
  for (let delayMs = FIRST_DELAY_MS; ; delayMs = Math.min(2 * delayMs, MAX_DELAY_MS)) {
    try {
      return await attempt();
    } catch (error) {
      signal.throwIfAborted();
      const isWorthLogging = Date.now() - loggedAtMs > LOG_INTERVAL_MS;
      if (isWorthLogging) loggedAtMs = Date.now();
      onFailure(error, isWorthLogging);
      await sleep(delayMs * (0.5 + Math.random() / 2), undefined, { signal });
    }
  }
}
