import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, expect, test, vi } from 'vitest';
import { GiveWay } from './give-way.ts';

afterEach(() => vi.restoreAllMocks());

test.each([
  ['idle', 0.1, 3],
  ['busy', 0.9, 1],
])('while the thread is %s, every task ends, and a failure is its own', async (_, utilization, atOnce) => {
  vi.spyOn(performance, 'eventLoopUtilization').mockReturnValue({ idle: 500, active: 500, utilization });
  const giveWay = new GiveWay();
  let [running, most] = [0, 0];
  const results = await Promise.allSettled(
    [1, 2, 3].map((number) =>
      giveWay.run(async () => {
        most = Math.max(most, ++running);
        await sleep(5);
        running--;
        if (number === 2) throw new Error('refused');
        return number;
      }),
    ),
  );
  expect(results.map(({ value, reason }) => value ?? reason.message)).toEqual([1, 'refused', 3]);
  expect(most).toBe(atOnce);
});
