import { at, fence, scenarios } from '../../../test/scenario.ts';

const gate = fence({ radiusMeters: 50, crossings: true });
const west = { bearing: 270 };

scenarios([
  ['passing through between positions', [gate, at(0, 200), at(30, 200, west)], ['cross@30']],
  ['only if asked for', [fence({ radiusMeters: 50 }), at(0, 200), at(30, 200, west)], []],
  ['passing by', [gate, at(0, 200), at(30, 200, { bearing: 0 })], []],
  ['a visit is no crossing', [gate, at(0, 200), at(10, 0), at(20, 200, west)], ['enter@10', 'exit@20']],
  ['too long apart', [gate, at(0, 200), at(301, 200, west)], []],
  ['too far apart', [gate, at(0, 6000), at(200, 6000, west)], []],
  ['a wobble past its edge', [gate, at(0, 51, { bearing: 75 }), at(5, 51, { bearing: 105 })], []],
  [
    'while disarmed',
    [fence({ radiusMeters: 50, crossings: true, endsAt: '2020-01-01' }), at(0, 200), at(30, 200, west)],
    [],
  ],
]);
