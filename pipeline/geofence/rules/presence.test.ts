import { expect, test } from 'vitest';
import { at, CENTER, fence, play, scenarios } from '../../../test/scenario.ts';

const keepIn = fence({ rule: 'keep-in' });
const keepOut = fence({ rule: 'keep-out' });
const parkedOnTheEdge = Array.from({ length: 1000 }, (_, step) =>
  at(10 + step, 1000 + 15 * Math.sin(step * 7)),
);

scenarios([
  [
    'driving through',
    [fence({}), at(0, 2000), at(10, 999), at(20, 0), at(30, 1021)],
    ['enter@10', 'exit@30'],
  ],
  ['within the margin is no exit', [fence({}), at(0, 2000), at(10, 999), at(20, 1019)], ['enter@10']],
  [
    'no margin',
    [fence({ marginMeters: 0 }), at(0, 2000), at(10, 999), at(20, 1000.1)],
    ['enter@10', 'exit@20'],
  ],
  ['first seen inside', [fence({}), at(0, 0)], ['enter@0 initial']],
  ['999 m on a tether of 1,000', [keepIn, at(0, 0), at(10, 999)], []],
  [
    '1,001 m, and back past the margin',
    [keepIn, at(0, 0), at(10, 1001), at(20, 981), at(30, 979)],
    ['breach@10', 'clear@30'],
  ],
  ['first seen breaking keep-in', [keepIn, at(0, 5000)], ['breach@0']],
  ['first seen breaking keep-out', [keepOut, at(0, 0), at(10, 1019), at(20, 1021)], ['breach@0', 'clear@20']],
  [
    'a breach must outdo its accuracy',
    [keepIn, at(0, 1049, { accuracy: 50 }), at(10, 1051, { accuracy: 50 })],
    ['breach@10'],
  ],
  [
    'so must one inwards',
    [keepOut, at(0, 951, { accuracy: 50 }), at(10, 949, { accuracy: 50 })],
    ['breach@10'],
  ],
  ['an enter need not', [fence({}), at(0, 2000), at(10, 999, { accuracy: 500 })], ['enter@10']],
  [
    'an exit needs the larger of margin and accuracy',
    [
      fence({}),
      at(0, 0),
      at(10, 1090, { accuracy: 100 }),
      at(20, 1015, { accuracy: 5 }),
      at(30, 1101, { accuracy: 100 }),
    ],
    ['enter@0 initial', 'exit@30'],
  ],
  [
    'a small fence needs only a quarter of its radius',
    [fence({ rule: 'keep-in', radiusMeters: 16 }), at(0, 50), at(10, 12.1), at(20, 11.9)],
    ['breach@0', 'clear@20'],
  ],
  [
    'exits come before enters',
    [
      fence({ id: 'wide', radiusMeters: 3000, rule: 'keep-in' }),
      fence({}),
      at(0, 0),
      at(10, 5000),
      at(20, 0),
    ],
    ['enter@0 initial', 'exit@10', 'breach@10 wide', 'clear@20 wide', 'enter@20'],
  ],
  [
    'a fence for other vehicles',
    [fence({ vehicles: ['w'] }), fence({ id: 'none', vehicles: [] }), at(0, 0)],
    [],
  ],
]);

test('a vehicle parked on the edge raises one alert', () => {
  for (const rule of ['watch', 'keep-in', 'keep-out']) {
    expect(play([fence({ rule }), ...parkedOnTheEdge]).alerts).toHaveLength(1);
  }
});

test('an alert tells how far, and its pair shares the visit', () => {
  const [breach, clear, again] = play([keepIn, at(0, 1219.4, { speed: 42 }), at(10, 0), at(20, 2000)]).alerts;
  expect(breach).toMatchObject({ distanceMeters: 1219.4, thresholdMeters: 1000, center: CENTER, speed: 42 });
  expect(clear.visitId).toBe(breach.visitId);
  expect(again.visitId).not.toBe(breach.visitId);
});
