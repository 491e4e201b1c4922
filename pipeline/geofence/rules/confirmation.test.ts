import { at, fence, scenarios, tick } from '../../../test/scenario.ts';

const tether = fence({ rule: 'keep-in', confirmSeconds: 30 });

scenarios([
  [
    'dated at its first position',
    [tether, at(0, 0), at(10, 2000), at(39, 2100), at(40, 2200)],
    ['breach@10'],
  ],
  ['not yet', [tether, at(0, 0), at(10, 2000), at(39, 2100), tick(500)], []],
  [
    'outliers do not confirm each other',
    [tether, at(0, 0), at(10, 9000), at(20, 0), at(50, 9000), at(60, 0)],
    [],
  ],
  [
    'the way back waits too',
    [tether, at(0, 2000), at(30, 2000), at(40, 0), at(50, 2000), at(60, 0), at(90, 0)],
    ['breach@0', 'clear@60'],
  ],
  ['a first sight stays one', [fence({ confirmSeconds: 30 }), at(0, 0), at(30, 0)], ['enter@0 initial']],
  [
    'a clock that is corrected starts the wait again',
    [tether, at(500, 2000, { received: 10 }), at(20, 2000), at(50, 2000)],
    ['breach@20'],
  ],
]);
