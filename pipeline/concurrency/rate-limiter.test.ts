import { expect, test } from 'vitest';
import { RateLimiter } from './rate-limiter.ts';

test('lets a burst through, then spaces batches out, and recovers after a rest', () => {
  const rateLimiter = new RateLimiter();
  const waitsAt = (nowMs, length) =>
    Array.from({ length }, () => Math.max(0, rateLimiter.take(nowMs) - nowMs));
  expect(waitsAt(5000, 23)).toEqual([...Array(20).fill(0), 100, 100, 100]);
  expect(waitsAt(5100, 1)).toEqual([100]);
  expect(waitsAt(8000, 21)).toEqual([...Array(20).fill(0), 100]);
});
