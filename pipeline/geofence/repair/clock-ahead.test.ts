import { afterEach, expect, test, vi } from 'vitest';
import { startDriver } from '../../../test/driver.ts';
import { circle, place } from '../../../test/scenario.ts';

afterEach(() => vi.useRealTimers());

test('a backlog is repaired up to the present of a clock that stays ahead', async () => {
  const driver = await startDriver();
  await driver.post('/v1/fences', circle({ rule: 'keep-in', confirmSeconds: 0 }));
  const startMs = Date.now() + 300_000;
  const fix = (seconds, meters) => ({
    vehicleId: 'v',
    timestamp: startMs + 1000 * seconds,
    ...place(meters),
  });
  for (const seconds of [0, 10, 20, 30, 40, 50]) {
    await driver.post('/v1/positions', fix(seconds, 0));
    await driver.advance(seconds < 50 ? 10 : 600);
  }
  await driver.post('/v1/positions', fix(650, 2000));
  await driver.post('/v1/positions', [fix(200, 0), fix(300, 2000), fix(640, 2000)]);
  await driver.advance(5);
  await driver.settle();
  const alerts = await driver.all('/v1/alerts');
  expect(alerts.map(({ timestamp }) => (Date.parse(timestamp) - startMs) / 1000)).toEqual([300]);
});
