import { expect, test } from 'vitest';
import { totalMs } from '../../../schemas/records/gaps.ts';
import { at, fence, remove, scenarios, tick } from '../../../test/scenario.ts';
import { withGap } from './gap.ts';

const site = fence({ dwellSeconds: 600 });
const passing = [site, at(0, 500, { speed: 65 })];
const resting = [fence({}), at(0, 500, { speed: 0 }), tick(36_000)];

scenarios([
  ['no dwell while a moving vehicle is silent', [...passing, tick(9000)], ['enter@0 initial']],
  ['nor once it reappears elsewhere', [...passing, at(9000, 5000)], ['enter@0 initial', 'exit@9000']],
  ['it reappears within 100 m', [...passing, tick(8000), at(9000, 590)], ['enter@0 initial', 'dwell@600']],
  [
    'a gap puts the dwell off',
    [...passing, at(1000, 0, { speed: 0 }), tick(1600)],
    ['enter@0 initial', 'dwell@1600'],
  ],
  [
    'five minutes are no gap',
    [...passing, at(300, 0, { speed: 0 }), tick(600)],
    ['enter@0 initial', 'dwell@600'],
  ],
  ['a resting vehicle dwells', [site, at(0, 500, { speed: 3 }), tick(600)], ['enter@0 initial', 'dwell@600']],
  [
    'two hops show movement where no speed does',
    [site, at(0, 900), at(30, 600), at(60, 300), tick(9000)],
    ['enter@0 initial'],
  ],
  ['one hop does not', [site, at(0, 900), at(30, 600), tick(9000)], ['enter@0 initial', 'dwell@600']],
  ['deleted around a resting vehicle', [...resting, remove()], ['enter@0 initial', 'exit@36000 deleted']],
  [
    'shrunk around it, and grown again',
    [...resting, fence({ radiusMeters: 100 }), tick(37_000), fence({})],
    ['enter@0 initial', 'exit@36000 reshaped', 'enter@36000 initial'],
  ],
  [
    'deleted around a moving one',
    [...passing, tick(36_000), remove()],
    ['enter@0 initial', 'exit@0 deleted'],
  ],
]);

test('however many gaps a visit has, their list stays short and their total exact', () => {
  let gaps = [];
  for (let number = 1; number <= 500; number++)
    gaps = withGap(gaps, [number ** 2 * 1000, number ** 2 * 1000 + 700]);
  expect([gaps.length, totalMs(gaps)]).toEqual([64, 500 * 700]);
  expect(gaps.flat()).toEqual(gaps.flat().toSorted((a, b) => a - b));
});
