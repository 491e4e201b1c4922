export const RETRY_FOR_MS = 24 * 3_600_000;

const FIRST_WAIT_MS = 2000;
/** The wait doubles up to this, or to a tenth of the outage so far, so a short outage is soon made good. */
const SHORT_WAIT_MS = 15_000;
const LONGEST_WAIT_MS = 10 * 60_000;
const JITTER = 0.25;

/**
 * When to try again after a passing failure, or undefined to give up. `failures` counts this one, and
 * `chance`, from 0 to 1, spreads out messages that failed together.
 */
export function nextAttemptAtMs(
  round: { startedAtMs: number; failures: number },
  nowMs: number,
  chance: number,
  retryAfterMs = 0,
): number | undefined {
  const deadlineMs = round.startedAtMs + RETRY_FOR_MS;
  if (nowMs + retryAfterMs >= deadlineMs) return undefined;
  const ceilingMs = Math.min(Math.max(SHORT_WAIT_MS, (nowMs - round.startedAtMs) / 10), LONGEST_WAIT_MS);
  const waitMs = Math.min(FIRST_WAIT_MS * 2 ** (round.failures - 1), ceilingMs) * (1 - JITTER * chance);
  return Math.min(nowMs + Math.ceil(Math.max(waitMs, retryAfterMs)), deadlineMs);
}

/** Reads a Retry-After header, which is a number of seconds or a date. */
export function readRetryAfterMs(header: string | undefined, nowMs: number): number | undefined {
  if (header === undefined) return undefined;
  const waitMs = /^[-\d.\s]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - nowMs;
  return waitMs > 0 ? waitMs : undefined;
}

/** Whether an HTTP failure may pass: a timeout, too early, too many requests, or the server's own fault. */
export function isPassingStatus(statusCode: number): boolean {
  return statusCode >= 500 || statusCode === 408 || statusCode === 425 || statusCode === 429;
}
