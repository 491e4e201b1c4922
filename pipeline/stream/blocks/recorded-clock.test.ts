import { expect, test } from 'vitest';
import { place, START_MS } from '../../../test/scenario.ts';
import { mendRecordedClocks, ROLLOVER_MS } from './recorded-clock.ts';

/** A fix a minute at 10 m/s, from a clock that is wrong by `error` seconds. */
const drive = (from, to, error = 0, vehicle = 'v') =>
  Array.from({ length: to - from }, (_, index) => ({
    vehicle,
    trueMs: START_MS + 60_000 * (from + index),
    timeMs: START_MS + 60_000 * (from + index) + 1000 * error,
    ...place(600 * (from + index)),
  }));
const stuck = (fixes, timeMs = fixes[0].timeMs) => fixes.map((fix) => ({ ...fix, timeMs }));
const rolledOver = -ROLLOVER_MS / 1000;

function timesOf(fixes) {
  const column = (name) => Float64Array.from(fixes, (fix) => fix[name]);
  const mended = mendRecordedClocks({
    timeMs: column('timeMs'),
    receivedAtMs: START_MS + 86_400_000,
    vehicles: () => fixes.map(({ vehicle }) => vehicle),
    places: () => ({ latitude: column('latitude'), longitude: column('longitude') }),
  });
  return fixes.map(({ timeMs }, row) => mended.get(row) ?? timeMs);
}

test.each([
  ['the hour that repeats in autumn', [...drive(0, 60), ...drive(60, 120, -3600), ...drive(120, 130)]],
  ['two steps back', [...drive(0, 60), ...drive(60, 120, -610), ...drive(120, 130, -1500)]],
  ['a clock that sticks for a while', [...drive(0, 5), ...stuck(drive(5, 25)), ...drive(25, 30)]],
  ['one that stays stuck', [...drive(0, 5), ...stuck(drive(5, 25))]],
  ['one that is stuck at first', [...stuck(drive(0, 20)), ...drive(20, 30)]],
  ['one that sticks at a time long past', [...drive(0, 5), ...stuck(drive(5, 25), 9.5e11), ...drive(25, 30)]],
  [
    'one that sticks among other vehicles',
    [...drive(0, 5), ...stuck(drive(5, 25))].flatMap((fix, at) => [fix, ...drive(at, at + 1, 0, 'w')]),
  ],
  ['a week rollover', [...drive(0, 5), ...drive(5, 10, rolledOver)]],
  ['a week rollover in a sorted file', [...drive(5, 10, rolledOver), ...drive(0, 5)]],
])('%s is mended', (_name, fixes) => {
  expect(timesOf(fixes)).toEqual(fixes.map(({ trueMs }) => trueMs));
});

test.each([
  ['a fix that is repeated', [...drive(0, 5), ...Array(20).fill(drive(5, 6)[0]), ...drive(26, 30)]],
  ['a track whose times are rounded', [...drive(0, 5), ...stuck(drive(5, 10)), ...drive(6, 8)]],
  ['a track with one time throughout', stuck(drive(0, 20))],
  ['a backlog', [...drive(0, 10), ...drive(30, 40), ...drive(10, 30)]],
  ['a stretch that is written twice', [...drive(0, 10), ...drive(7, 20)]],
  ['a track with its newest position first', drive(0, 10).reverse()],
  ['an old recording of another vehicle', [...drive(0, 5), ...drive(5, 10, rolledOver, 'w')]],
  ['an old recording of another day', [...drive(0, 5), ...drive(5, 10, rolledOver - 86_400)]],
])('%s keeps its times', (_name, fixes) => {
  expect(timesOf(fixes)).toEqual(fixes.map(({ timeMs }) => timeMs));
});
