import { expect, test } from 'vitest';
import { at, expire, fault, fence, play, scenarios } from '../../test/scenario.ts';

const ahead = (seconds, meters) => at(seconds + 300, meters, { received: seconds });

test.each([
  ['an exact repeat', [at(10, 0), at(10, 0)], 'new repeat'],
  [
    'two places with one time, sent twice',
    [at(10, 0), at(10, 5), at(10, 0), at(10, 5)],
    'new new repeat repeat',
  ],
  ['an older position', [at(10, 0), at(5, 0, { received: 11 }), at(12, 0)], 'new late new'],
  [
    'after a clock far ahead',
    [at(10, 0), ahead(20, 0), at(19, 5, { received: 21 }), at(5, 0, { received: 22 })],
    'new new new late',
  ],
  [
    'a clock a little ahead still has an order',
    [at(22, 0, { received: 20 }), at(12, 5, { received: 21 })],
    'new late',
  ],
  [
    'repeats from a clock that stays ahead',
    [ahead(10, 0), ahead(20, 5), ahead(10, 0), ahead(20, 5)],
    'new new repeat repeat',
  ],
])('%s', (_name, steps, expected) => {
  expect(play(steps).arrivals.join(' ')).toBe(expected);
  expect(play(steps, true).arrivals.join(' ')).toBe(expected);
});

test('retention leaves no row of a vehicle that has nothing under way', () => {
  expect(play([at(0, 0, { attributes: { driver: 'Ann' } }), expire(10)], true).vehicle).toBeUndefined();
});

scenarios([
  ['an invalid fix moves nothing', [fence({}), at(0, 0), fault(10), at(20, 0)], ['enter@0 initial']],
  [
    'a visit outlasts retention',
    [fence({}), at(0, 0), expire(10), at(20, 0), at(30, 5000)],
    ['enter@0 initial', 'exit@30'],
  ],
  [
    'a late position moves nothing',
    [fence({}), at(10, 0), at(5, 5000, { received: 11 }), at(20, 0)],
    ['enter@10 initial'],
  ],
  [
    'a clock that ran ahead freezes nothing',
    [fence({}), ahead(0, 5000), at(10, 0), at(20, 5000)],
    ['enter@10', 'exit@20'],
  ],
]);
