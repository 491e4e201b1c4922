import { expect, test } from 'vitest';
import { at, backUpAt, fence, heartbeat, place, play, scenarios, tick } from '../../test/scenario.ts';

const keepIn = (fields?) => fence({ rule: 'keep-in', ...fields });
/** Three fixes make a track. The last is at 20 s. */
const parked = (meters = 0, extras?) => [0, 10, 20].map((seconds) => at(seconds, meters, extras));
const eastward = { speed: 54, heading: 90 };

scenarios([
  ['a stray raises nothing', [keepIn(), ...parked(), at(30, 1500), at(40, 0), tick(200)], []],
  [
    'nor does it split a visit',
    [fence({}), ...parked(), at(30, 1500), at(40, 5), tick(200)],
    ['enter@0 initial'],
  ],
  [
    'two strays in a row',
    [keepIn(), ...parked(), at(30, 1500), at(40, 1200, { bearing: 200 }), at(50, 0)],
    [],
  ],
  ['a jump waits', [keepIn(), ...parked(), at(30, 1500), heartbeat(50), tick(89)], []],
  ['for the next position', [keepIn(), ...parked(), at(30, 1500), at(40, 1510)], ['breach@30']],
  ['or one that goes on', [keepIn(), ...parked(), at(30, 1500), at(40, 3000)], ['breach@30']],
  ['or for 60 s', [keepIn(), ...parked(), at(30, 1500), tick(90)], ['breach@30']],
  ['also across an outage', [keepIn(), ...parked(), at(30, 1500), backUpAt(90)], ['breach@30']],
  [
    'a return after 60 s is too late, with or without a tick',
    [keepIn(), ...parked(), at(30, 1500), at(91, 0), at(101, 0)],
    ['breach@30', 'clear@91'],
  ],
  [
    'a change in line with the track is raised at once',
    [keepIn(), at(0, 600), at(10, 750), at(20, 900), at(30, 1050)],
    ['breach@30'],
  ],
  [
    'a stated speed shows that a parked vehicle has set off',
    [keepIn(), ...parked(900, { speed: 0 }), at(30, 1030, { speed: 50 })],
    ['breach@30'],
  ],
  [
    'a stated heading shows up a stray that is within reach',
    [
      fence({ radiusMeters: 50 }),
      at(0, 100, eastward),
      at(5, 175, eastward),
      at(10, 250, eastward),
      at(30, 20, eastward),
      at(40, 700, eastward),
    ],
    [],
  ],
  [
    'headings that are always wrong delay nothing',
    [
      keepIn(),
      ...[600, 750, 900, 1050].map((meters, step) => at(10 * step, meters, { speed: 54, heading: 0 })),
    ],
    ['breach@30'],
  ],
  ['two fixes are no track', [keepIn(), at(0, 0), at(10, 0), at(20, 1500)], ['breach@20']],
  [
    'a slow tracker does not wait',
    [keepIn(), at(0, 0), at(61, 0), at(122, 0), at(183, 1500)],
    ['breach@183'],
  ],
  ['nor one that has slept', [keepIn(), ...parked(), at(600, 1500)], ['breach@600']],
  [
    'a stated 0 turns the wait off for its fence alone',
    [
      keepIn(),
      keepIn({ id: 'confirm', confirmSeconds: 0 }),
      fence({ id: 'margin', marginMeters: 0 }),
      ...parked(),
      at(30, 1500),
      at(40, 0),
    ],
    ['enter@0 margin initial', 'exit@30 margin', 'breach@30 confirm', 'clear@40 confirm', 'enter@40 margin'],
  ],
  [
    'exits still come before enters',
    [keepIn({ id: 'wide', radiusMeters: 1200 }), fence({}), ...parked(), at(30, 1500), tick(90)],
    ['enter@0 initial', 'exit@30', 'breach@30 wide'],
  ],
  ['a stray crosses nothing', [fence({ crossings: true }), ...parked(1500), at(30, -1500), at(40, 1500)], []],
  [
    'a real jump crosses once',
    [fence({ crossings: true }), ...parked(1500), at(30, -1500), at(40, -1500)],
    ['cross@30'],
  ],
  [
    'a stray is not speeding',
    [fence({ speedLimitKmh: 50 }), ...parked(), at(30, 900, { speed: 90 }), at(40, 0)],
    ['enter@0 initial'],
  ],
  [
    'a stray does not restart a confirmation',
    [keepIn({ confirmSeconds: 40 }), ...parked(1500), at(30, 0), at(40, 1500)],
    ['breach@0'],
  ],
  [
    'an exit that waits holds back a dwell',
    [fence({ dwellSeconds: 45 }), ...parked(), at(30, 1500), tick(60), tick(90)],
    ['enter@0 initial', 'exit@30'],
  ],
  [
    'which comes after all if it was a stray',
    [fence({ dwellSeconds: 35 }), ...parked(), at(30, 1500), tick(36), at(40, 0)],
    ['enter@0 initial', 'dwell@35'],
  ],
  [
    'a jump that changes nothing holds back no timer',
    [keepIn({ silentSeconds: 15 }), ...parked(), at(30, 500), tick(45)],
    ['silent@45'],
  ],
  ['a stray is a sign of life', [keepIn({ silentSeconds: 15 }), ...parked(), at(30, 1500), at(40, 0)], []],
  ['a fence drawn during the wait waits too', [...parked(), at(30, 1500), keepIn(), at(40, 0)], []],
  ['and sees a real jump', [...parked(), at(30, 1500), keepIn(), tick(90)], ['breach@30']],
  ['a tether drawn around a real jump holds', [...parked(1500), at(30, 0), keepIn(), at(40, 0)], []],
  [
    'renaming a fence does not end the wait',
    [fence({}), ...parked(), at(30, 1500), fence({ name: 'Yard' }), at(40, 0)],
    ['enter@0 initial'],
  ],
  [
    'a fence does not arm on a stray',
    [keepIn({ startsAt: '2026-06-01T00:00:35Z' }), ...parked(), at(30, 1500), tick(36), at(40, 0)],
    [],
  ],
  ...[
    [2000, 60, []],
    [100, 11, []],
    [65, 50, ['enter@10']],
    [20, 3, ['enter@10']],
  ].flatMap(([accuracy, radiusMeters, expected]) => [
    [
      `a fix of ${accuracy} m in a circle of ${radiusMeters} m`,
      [fence({ radiusMeters }), at(0, 100), at(10, 0, { accuracy })],
      expected,
    ],
  ]),
  [
    'a coarse fix neither breaches a small fence, nor clears one',
    [
      fence({ rule: 'keep-out', radiusMeters: 60, speedLimitKmh: 10 }),
      keepIn({ id: 'home', radiusMeters: 60 }),
      at(0, 500),
      at(10, 0, { accuracy: 2000, speed: 50 }),
    ],
    ['breach@0 home'],
  ],
]);

test('a stray is stored at once, and again when it is known to be one', () => {
  const steps = [...parked(), at(30, 1500, { attributes: { alarm: 'sos' } }), at(40, 0)];
  for (const run of [play(steps), play(steps, true)]) {
    expect(run.kept.slice(3)).toMatchObject([
      { ...place(1500), stray: false, revision: 1 },
      { ...place(1500), stray: true, revision: 2, attributes: '{"alarm":"sos"}', speedKmh: Number.NaN },
      { ...place(0), stray: false },
    ]);
    expect(run.vehicle).toMatchObject({ ...place(0), notes: undefined });
  }
});
