import { expect, test } from 'vitest';
import { withSimulatedServer } from '../bench/simulated-server.ts';
import { noisyDay } from '../pipeline/simulator/noisy-day.ts';
import { DAY_SETTINGS, playDay } from '../pipeline/simulator/play-day.ts';
import { scoreDay } from '../pipeline/simulator/score-day.ts';
import { CLOCK_FAULTS } from '../pipeline/simulator/wrong-clocks.ts';
import { START_MS } from './scenario.ts';

const DURATION_MS = 4 * 3_600_000;

test('four noisy hours with wrong clocks are right under the default settings', {
  timeout: 240_000,
}, async () => {
  const day = noisyDay(1, START_MS + DURATION_MS, CLOCK_FAULTS.all, DURATION_MS);
  const { alerts, positions } = await withSimulatedServer(START_MS, async (server) => ({
    alerts: await playDay(server, day, DAY_SETTINGS.defaults),
    positions: await server.all('/v1/positions'),
  }));
  const score = scoreDay(day, alerts);
  expect(score).toMatchObject({ missed: 0, merged: 0, false: 0, doubled: 0, parked: 0 });
  expect(score.excursions).toBeGreaterThan(150);
  expect(score.prompt / score.breaches).toBeGreaterThan(0.85);
  expect(positions.filter(({ stray }) => stray).length).toBeGreaterThan(10);
  const mended = new Set(positions.filter(({ deviceTime }) => deviceTime).map(({ vehicleId }) => vehicleId));
  expect([...mended].sort()).toEqual(['tracker-2', 'tracker-3', 'tracker-4', 'tracker-5']);
});
