import fc from 'fast-check';
import { it } from 'vitest';
import { isoTime } from './iso-text.ts';

it('writes what toISOString writes', () => {
  const times = fc.integer({ min: 0, max: Date.UTC(9999, 11, 31) });
  fc.assert(
    fc.property(times, (timeMs) => isoTime(timeMs) === new Date(timeMs).toISOString()),
    { seed: 1, numRuns: 10_000 },
  );
});
