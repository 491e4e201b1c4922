import fc from 'fast-check';
import { expect, test } from 'vitest';
import { derivedId, timeOfId } from './ids.ts';

test('an id gives its time back, and sorts by it', () => {
  const time = fc.integer({ min: 0, max: Date.UTC(3000, 0) });
  fc.assert(
    fc.property(time, time, fc.string(), (aMs, bMs, cause) => {
      expect(timeOfId(derivedId(aMs, cause))).toBe(aMs);
      expect(derivedId(aMs, cause) < derivedId(bMs, cause)).toBe(aMs < bMs);
    }),
    { seed: 1 },
  );
  expect(timeOfId('stream')).toBeNaN();
});

test('causes do not run into each other', () => {
  const ids = [['ab', 'c'], ['a', 'bc'], ['abc', ''], ['abc'], ['1'], [1], [1, 2], [2, 1]].map((causes) =>
    derivedId(0, ...causes),
  );
  expect(new Set(ids).size).toBe(ids.length);
});

test('each third of the hash collides as rarely as chance would have it', () => {
  const ids = Array.from({ length: 200_000 }, (_, n) =>
    derivedId(0, `v${n % 500}`, 40 + Math.floor(n / 500) / 1e6, -74),
  );
  expect(new Set(ids).size).toBe(ids.length);
  // Chance gives 19 in 30 bits.
  for (const start of [9, 15, 21]) {
    expect(ids.length - new Set(ids.map((id) => id.slice(start, start + 6))).size).toBeLessThan(40);
  }
});
