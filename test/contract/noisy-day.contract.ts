import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { noisyDay, parkedOnBoundary } from '../../pipeline/simulator/noisy-day.ts';
import { DAY_SETTINGS, playDay } from '../../pipeline/simulator/play-day.ts';
import { scoreDay } from '../../pipeline/simulator/score-day.ts';
import { CLOCK_FAULTS } from '../../pipeline/simulator/wrong-clocks.ts';
import { type Deploy, startServer } from '../harness.ts';
import { circle, iso, place, START_MS } from '../scenario.ts';

const DAY_LIMIT_MS = 240_000;

async function play(deploy: Deploy, trackers, settings) {
  const server = await startServer(deploy());
  onTestFinished(() => server.remove());
  return playDay(server, trackers, settings);
}

/** With a second runtime, that one plays the day too, and must give the same alerts. */
export function noisyDayContract(deploy: Deploy, other?: Deploy) {
  test('a noisy day has no missed, merged, false or doubled breach under the default settings', {
    timeout: DAY_LIMIT_MS,
  }, async () => {
    const day = noisyDay(1, Date.now(), CLOCK_FAULTS.inRecording);
    const runs = (other ? [deploy, other] : [deploy]).map((runtime) =>
      play(runtime, day, DAY_SETTINGS.defaults),
    );
    const [alerts, ...others] = await Promise.all(runs);
    const score = scoreDay(day, alerts);
    expect(score).toMatchObject({ missed: 0, merged: 0, false: 0, doubled: 0, parked: 0 });
    expect(score.excursions).toBeGreaterThan(1000);
    expect(score.late).toBeGreaterThan(100);
    const comparable = (list) =>
      list.map(({ createdAt, late, supersedes, ...alert }) => alert).sort((a, b) => (a.id < b.id ? -1 : 1));
    for (const list of others) expect(comparable(alerts)).toEqual(comparable(list));
  });

  test('1,000 positions on a boundary raise one alert under the default settings', async () => {
    const sent = parkedOnBoundary(1, 1000, 15_000, Date.now());
    const alerts = await play(deploy, [{ sent }], DAY_SETTINGS.defaults);
    expect(alerts.map(({ type }) => type)).toEqual(['breach']);
  });

  describe('at the edges of a backlog', () => {
    let server;
    beforeAll(async () => {
      server = await startServer(deploy());
    });
    afterAll(() => server?.remove());

    // A letter is a position, ten seconds after the last: inside, just inside (within the margin) or outside.
    // Each request names the first and last of its positions, and the server settles after it.
    test.each([
      [
        'a breach that the first timely position is too few to confirm',
        20,
        'iiiioooiii',
        [
          [0, 1],
          [6, 6],
          [2, 5],
          [7, 9],
        ],
        ['breach@40 late', 'clear@70'],
      ],
      [
        'a breach that only a position after the backlog confirms',
        20,
        'iiiioooiii',
        [
          [0, 1],
          [5, 5],
          [2, 4],
          [6, 6],
          [7, 9],
        ],
        ['breach@40', 'clear@70'],
      ],
      [
        'a breach that began in time and that only the backlog confirms',
        20,
        'iiooooiiii',
        [
          [0, 2],
          [9, 9],
          [3, 8],
        ],
        ['breach@20 late', 'clear@60 late'],
      ],
      [
        'a clear that only positions after the backlog confirm',
        20,
        'iioooiiiii',
        [
          [0, 0],
          [6, 6],
          [1, 5],
          [7, 9],
        ],
        ['breach@20 late', 'clear@50'],
      ],
      [
        'a breach after which the vehicle parks within the margin',
        0,
        'iiooojjjjj',
        [
          [0, 0],
          [7, 9],
          [1, 6],
        ],
        ['breach@20 late'],
      ],
      [
        'a breach that timely positions raise by themselves',
        0,
        'iiooooooii',
        [
          [0, 0],
          [6, 6],
          [1, 5],
          [7, 9],
        ],
        ['breach@20 late', 'clear@80'],
      ],
    ])('%s is told once', async (vehicleId, confirmSeconds, letters, requests, expected) => {
      await server.post(
        '/v1/fences',
        circle({ id: vehicleId, rule: 'keep-in', vehicles: [vehicleId], confirmSeconds }),
      );
      const track = [...letters].map((letter, index) => ({
        vehicleId,
        timestamp: iso(10 * index),
        ...place({ i: 500, j: 995, o: 1500 }[letter]),
      }));
      for (const [first, last] of requests) {
        await server.post('/v1/positions', track.slice(first, last + 1));
        await server.settle();
      }
      const alerts = await server.all(`/v1/alerts?${new URLSearchParams({ vehicleId })}`);
      const told = alerts.map(
        ({ type, timestamp, late }) =>
          `${type}@${(Date.parse(timestamp) - START_MS) / 1000}${late ? ' late' : ''}`,
      );
      expect(told).toEqual(expected);
    });
  });
}
