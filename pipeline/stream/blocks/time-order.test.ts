import { expect, test } from 'vitest';
import { seededRandom } from '../../../test/seeded-random.ts';
import { rowsByTime } from './time-order.ts';

test.each([
  [100, 1e3],
  [5000, 1e3],
  [5000, 2 ** 32],
  [5000, 2e12],
])('%i rows that span %i ms are put in a stable order by time', (length, spanMs) => {
  const random = seededRandom(length + 7);
  const timeMs = Float64Array.from({ length }, () => 1e9 + Math.floor(spanMs * random()));
  expect([...rowsByTime(timeMs)]).toEqual([...timeMs.keys()].sort((a, b) => timeMs[a] - timeMs[b]));
  expect(rowsByTime(timeMs.toSorted())).toBeUndefined();
});
