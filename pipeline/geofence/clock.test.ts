import { expect, test } from 'vitest';
import { at, brief, fence, place, play, START_MS, scenarios, tick } from '../../test/scenario.ts';
import { ROLLOVER_MS } from '../stream/blocks/recorded-clock.ts';

const ROLLOVER = ROLLOVER_MS / 1000;
const keepIn = (fields?) => fence({ rule: 'keep-in', ...fields });
const range = (from, to, step = 10) =>
  Array.from({ length: Math.floor((to - from) / step) + 1 }, (_, index) => from + index * step);
/** Positions that arrive as they are made, from a clock that is wrong by `error` seconds. */
const live = (times, metersAt, error = 0) =>
  times.map((seconds) => at(seconds + error, metersAt(seconds), { received: seconds }));
const home = () => 0;
/** It drives off at 15 m/s, and so is 1,050 m away 70 s later. */
const leavesAt = (start) => (seconds) => Math.max(0, 15 * (seconds - start));

scenarios([
  [
    'a tethered car drives off after a week rollover',
    [keepIn(), ...live(range(0, 30), home), ...live(range(40, 300), leavesAt(40), -ROLLOVER)],
    ['breach@110'],
  ],
  [
    'a tracker that has always been rolled over',
    [keepIn(), ...live(range(0, 90), leavesAt(0), -2 * ROLLOVER)],
    ['breach@70'],
  ],
  [
    'a clock steps back ten minutes, and the car leaves',
    [keepIn(), ...live(range(0, 900), home), ...live(range(910, 1800), leavesAt(950), -603)],
    ['breach@1020'],
  ],
  [
    'and it all arrives at once',
    [
      keepIn(),
      ...range(0, 900).map((seconds) => at(seconds, 0, { received: 5000 })),
      ...range(910, 1800).map((seconds) => at(seconds - 603, leavesAt(900)(seconds), { received: 5000 })),
    ],
    ['breach@970'],
  ],
  [
    'an hour repeats while a van is on its way',
    [
      fence({}),
      ...live(range(0, 3540, 60), (seconds) => 40_000 - 10 * seconds),
      ...live(range(3600, 7140, 60), (seconds) => Math.max(0, 40_010 - 10 * seconds), -3600),
      ...live(range(7200, 7500, 60), leavesAt(7200)),
    ],
    ['enter@3960', 'exit@7320'],
  ],
  [
    'a step back is followed, and so is its correction',
    [
      keepIn(),
      ...live(range(0, 100), home),
      ...live(range(110, 300), home, -600),
      ...live(range(310, 400), leavesAt(310)),
    ],
    ['breach@380'],
  ],
  [
    'a stuck clock confirms by ours',
    [
      keepIn({ confirmSeconds: 30, dwellSeconds: 100 }),
      ...range(0, 200).map((seconds) => at(0, 15 * seconds, { received: seconds })),
    ],
    ['breach@70', 'dwell@170'],
  ],
  [
    'so does one that sticks at an older time',
    [
      keepIn({ confirmSeconds: 30 }),
      ...live(range(0, 30), home),
      ...range(40, 200).map((seconds) => at(-1e8, 15 * (seconds - 30), { received: seconds })),
    ],
    ['breach@100'],
  ],
  [
    'one fix dated nine minutes ahead sets off no timer',
    [
      fence({ dwellSeconds: 300, silentSeconds: 120 }),
      ...live(range(0, 20), home),
      ...live([30], home, 540),
      tick(35),
      ...live(range(40, 290), home),
      tick(299),
    ],
    ['enter@0 initial'],
  ],
  [
    'nor does a clock that leaps ahead and stays there',
    [
      fence({ dwellSeconds: 300, silentSeconds: 120 }),
      ...live([0], home),
      ...live(range(10, 400), home, 540),
    ],
    ['enter@0 initial', 'dwell@300'],
  ],
  [
    'a fix dated ahead is judged once, though it is sent again',
    [keepIn(), at(0, 0), ...live([10], () => 5000, 540), at(20, 0), at(550, 5000, { received: 30 })],
    ['breach@10', 'clear@20'],
  ],
  [
    'a clock that was always ahead is followed when it is corrected',
    [keepIn(), ...live(range(0, 200), home, 300), ...live(range(210, 280), leavesAt(210))],
    ['breach@280'],
  ],
]);

const outAndBack = (seconds) => 15 * Math.min(seconds, 600 - seconds);
const upload = (times, metersAt, received) =>
  times.map((seconds) => at(seconds, metersAt(seconds), { received }));

test.each([
  [
    'a track that is sent again',
    [...live(range(0, 600), outAndBack), ...upload(range(0, 590), outAndBack, 610)],
  ],
  [
    'a trip that lies in a gap of a parked vehicle',
    [...live([...range(-100, 0), ...range(600, 700)], home), ...upload(range(10, 590), outAndBack, 710)],
  ],
  [
    'a backlog that comes one position a second',
    [
      ...live([0, 600], home),
      ...range(10, 590).map((seconds) => at(seconds, outAndBack(seconds), { received: 600 + seconds / 10 })),
    ],
  ],
  [
    'a backlog behind a newest position that waits as a jump',
    [...live(range(0, 100), home), at(200, 1500), ...upload(range(110, 190), leavesAt(100), 200)],
  ],
  [
    'a short trip between the fixes of a slow tracker',
    [...live(range(-600, 600, 120), home), ...upload(range(10, 110), () => 500, 610)],
  ],
])('%s is late, and keeps its times', (_name, steps) => {
  const { arrivals, kept } = play(steps);
  expect(arrivals.at(-1)).toBe('late');
  expect(kept.filter(({ deviceTimeMs, removed }) => removed || !Number.isNaN(deviceTimeMs))).toEqual([]);
});

test('a recording from 1,024 weeks ago stays there', () => {
  const { kept } = play(upload(range(-ROLLOVER - 3600, -ROLLOVER), home, 0));
  expect(kept.map(({ timeMs }) => timeMs)).toEqual(
    range(-ROLLOVER - 3600, -ROLLOVER).map((seconds) => START_MS + 1000 * seconds),
  );
});

test('after a step back, the history is left with one track', () => {
  const metersAt = (seconds) => 5 * seconds;
  const { kept } = play([...live(range(0, 900), metersAt), ...live(range(910, 1000), metersAt, -600)], true);
  const stored = new Map();
  for (const row of kept) stored[row.removed ? 'delete' : 'set'](`${row.timeMs} ${row.longitude}`, row);
  expect([...stored.values()]).toMatchObject(
    range(0, 1000).map((seconds) => ({
      ...place(metersAt(seconds)),
      timeMs: START_MS + 1000 * seconds,
      deviceTimeMs: seconds > 900 ? START_MS + 1000 * (seconds - 600) : Number.NaN,
      late: false,
    })),
  );
});

test('a clock that stays ahead leaves nothing to remember, and its repeats are still harmless', () => {
  const steps = live(range(0, 400, 1), (seconds) => seconds, 300);
  expect(play(steps).vehicle.notes).toBeUndefined();
  expect(
    play([...steps, ...upload(range(300, 699, 1), (seconds) => seconds - 300, 401)]).arrivals.slice(401),
  ).not.toContain('new');
});

test('positions that come faster than a clock ahead dates them are not all remembered', () => {
  const steps = upload(range(1, 300, 1), (seconds) => seconds, 0);
  expect(JSON.stringify(play(steps).vehicle.notes).length).toBeLessThan(700);
  expect(play([...steps, ...steps]).arrivals.slice(300)).not.toContain('new');
});

/** The time and longitude of each position that the history is left with. */
function storedOf({ kept }) {
  const stored = new Map();
  for (const row of kept) stored[row.removed ? 'delete' : 'set'](`${row.timeMs} ${row.longitude}`, row);
  return [...stored.values()].map(({ timeMs, longitude }) => [(timeMs - START_MS) / 1000, longitude]);
}

test.each([0, 0.5])('a clock steps back while its tracker is offline (%d s between uploads)', (pause) => {
  const metersAt = (seconds) => 5 * seconds;
  const steps = [
    keepIn({ radiusMeters: 4990 }),
    ...live(range(0, 600), metersAt),
    ...range(610, 1800).map((seconds, sent) =>
      at(seconds - (seconds > 900 ? 600 : 0), metersAt(seconds), { received: 1800 + sent * pause }),
    ),
    ...live(range(1870, 2000), metersAt, -600),
  ];
  for (const run of [play(steps), play(steps, true)]) {
    expect(run.alerts.map(brief)).toEqual(['breach@1000']);
    expect(storedOf(run)).toEqual(
      [...range(0, 1800), ...range(1870, 2000)].map((seconds) => [
        seconds,
        place(metersAt(seconds)).longitude,
      ]),
    );
  }
});

test.each([1, 5, 19])('a step back falls within a part of a backlog, %i positions from its end', (count) => {
  const stepAt = 1000 - 10 * count;
  const given = (seconds) => seconds - (seconds > stepAt ? 600 : 0);
  const parts = range(10, 1810, 200).flatMap((from, part) =>
    range(from, from + 190)
      .sort((a, b) => given(a) - given(b))
      .map((seconds) => at(given(seconds), 5 * seconds, { received: 2000 + part / 10 })),
  );
  expect(storedOf(play(parts, true))).toEqual(
    range(10, 2000).map((seconds) => [seconds, place(5 * seconds).longitude]),
  );
});

test.each([0, 0.5])('a clock sticks while its tracker is offline (%d s between uploads)', (pause) => {
  const steps = [
    keepIn({ confirmSeconds: 30, dwellSeconds: 100 }),
    ...live(range(0, 100), home),
    ...range(110, 900).map((seconds, sent) =>
      at(Math.min(seconds, 130), (seconds - 100) * 3, { received: 900 + sent * pause }),
    ),
  ];
  for (const run of [play(steps), play(steps, true)]) {
    expect(run.alerts.map(brief)).toEqual(['breach@440', 'dwell@540']);
    expect(run.vehicle.timeMs).toBe(START_MS + 900_000);
  }
});

test('a backlog of times that are rounded to the minute keeps them', () => {
  const { kept } = play(
    range(0, 600, 2).map((seconds) => at(seconds - (seconds % 60), 20 * seconds, { received: 5000 })),
  );
  expect(kept.filter(({ deviceTimeMs }) => deviceTimeMs)).toEqual([]);
});

test('a backlog is not taken for a step by a tracker that first sends its last known place as new', () => {
  const metersAt = (seconds) => 5 * seconds;
  const { kept } = play([
    ...live(range(0, 300), metersAt),
    at(900, metersAt(300)),
    ...upload(range(310, 890), metersAt, 901),
  ]);
  expect(kept.filter(({ deviceTimeMs }) => deviceTimeMs)).toEqual([]);
});
