import { expect, test } from 'vitest';
import { scoreDayOfTrips } from '../bench/trips.ts';
import { noisyDay } from '../pipeline/simulator/noisy-day.ts';
import { CLOCK_FAULTS } from '../pipeline/simulator/wrong-clocks.ts';
import { START_MS } from './scenario.ts';

const DURATION_MS = 3 * 3_600_000;

test('three noisy hours give every long stop and no other, the true distance, and none while parked', {
  timeout: 240_000,
}, async () => {
  const score = await scoreDayOfTrips(
    noisyDay(41, START_MS + DURATION_MS, CLOCK_FAULTS.all, DURATION_MS),
    START_MS,
  );
  expect(score).toMatchObject({ missed: 0, invented: 0, parkedMeters: 0 });
  expect(score.longRests).toBeGreaterThan(3);
  expect(score.parkedHopMeters).toBeGreaterThan(5000);
  expect(Math.abs(score.meters / score.trueMeters - 1)).toBeLessThan(0.005);
});
