import type { DeliveryRecord } from '../../schemas/delivery.ts';
import { isSameAddress } from './routing.ts';
import type { Outcome } from './sender.ts';

export const RETRY_FOR_MS = 24 * 3_600_000;

const ATTEMPTS_KEPT = 10;
const FIRST_WAIT_MS = 2000;
/** The wait doubles up to this. It then grows as a tenth of the outage so far, so a short outage is soon made good. */
const SHORT_WAIT_MS = 15_000;
const LONGEST_WAIT_MS = 10 * 60_000;
const JITTER = 0.25;

export function newRound(number: number, nowMs: number): DeliveryRecord['round'] {
  return { number, startedAtMs: nowMs, failures: 0, dueAtMs: nowMs };
}

/**
 * The record after an attempt, or undefined if the attempt no longer bears on it. `sent` is the record as it was when
 * the attempt began: a user may since have cancelled it or sent it again. If the message arrived, it is delivered.
 */
export function afterAttempt(
  record: DeliveryRecord,
  sent: DeliveryRecord,
  { retryAfterMs, ...attempt }: Outcome,
  startedAtMs: number,
): DeliveryRecord | undefined {
  const hasArrived = attempt.outcome === 'delivered' && isSameAddress(record.destination, sent.destination);
  const isAwaited = record.status === 'pending' && record.round.number === sent.round.number;
  if (!hasArrived && !isAwaited) return undefined;
  const tried: DeliveryRecord = {
    ...record,
    reason: attempt.reason,
    attemptCount: record.attemptCount + 1,
    attempts: [...record.attempts, { at: new Date(startedAtMs).toISOString(), ...attempt }].slice(
      -ATTEMPTS_KEPT,
    ),
  };
  if (attempt.outcome === 'refused') return { ...tried, status: 'failed' };
  if (attempt.outcome !== 'failed') return { ...tried, status: attempt.outcome };
  const round = { ...record.round, failures: record.round.failures + 1 };
  const dueAtMs = nextAttemptAtMs(round, Date.now(), Math.random(), retryAfterMs);
  if (dueAtMs !== undefined) return { ...tried, round: { ...round, dueAtMs } };
  return { ...tried, status: 'failed', reason: `${attempt.reason} No retry is left within 24 hours.` };
}

/**
 * When to try again after a failure, or undefined to give up. `failures` counts this one. `chance` is a random
 * number from 0 to 1, which spreads out messages that failed together.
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
