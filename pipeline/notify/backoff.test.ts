import { expect, it } from 'vitest';
import { nextAttemptAtMs, RETRY_FOR_MS, readRetryAfterMs } from './backoff.ts';

it.each([0, 1])('retries soon, then less often, to the end of 24 hours (chance %d)', (chance) => {
  const timesMs = [0];
  for (;;) {
    const nextMs = nextAttemptAtMs(
      { startedAtMs: 0, failures: timesMs.length },
      timesMs[timesMs.length - 1],
      chance,
    );
    if (nextMs === undefined) break;
    timesMs.push(nextMs);
  }
  expect(timesMs[1]).toBeLessThanOrEqual(2000);
  expect(timesMs.find((timeMs) => timeMs > 60_000)).toBeLessThanOrEqual(75_000);
  expect(timesMs.at(-1)).toBe(RETRY_FOR_MS);
  expect(timesMs.length).toBeLessThan(300);
});

it.each([
  [500, 2000],
  [3_600_000, 3_600_000],
  [RETRY_FOR_MS + 1, undefined],
])('after Retry-After of %d ms, tries at %s', (retryAfterMs, expected) => {
  expect(nextAttemptAtMs({ startedAtMs: 0, failures: 1 }, 0, 0, retryAfterMs)).toBe(expected);
});

it.each([
  ['120', 120_000],
  ['Thu, 01 Jan 1970 00:01:00 GMT', 59_000],
  ['Thu, 01 Jan 1970 00:00:00 GMT', undefined],
  ['-5', undefined],
  ['soon', undefined],
  [undefined, undefined],
])('reads Retry-After: %s', (header, expected) => expect(readRetryAfterMs(header, 1000)).toBe(expected));
