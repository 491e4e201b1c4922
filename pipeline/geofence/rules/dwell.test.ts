import { at, backUpAt, fence, scenarios, tick } from '../../../test/scenario.ts';

const site = fence({ dwellSeconds: 60 });
const arrive = [site, at(0, 5000), at(10, 0)];

scenarios([
  ['not before its deadline', [...arrive, tick(69)], ['enter@10']],
  ['with no further position, once', [...arrive, tick(70), tick(500), at(600, 0)], ['enter@10', 'dwell@70']],
  ['by a position', [...arrive, at(100, 5000)], ['enter@10', 'dwell@70', 'exit@100']],
  ['leaving in time', [...arrive, at(60, 5000), tick(500)], ['enter@10', 'exit@60']],
  [
    'once for each visit',
    [...arrive, at(80, 5000), at(90, 0), tick(150)],
    ['enter@10', 'dwell@70', 'exit@80', 'enter@90', 'dwell@150'],
  ],
  [
    'positions that come with a delay',
    [site, at(0, 0, { received: 50 }), tick(75), at(30, 5000, { received: 80 })],
    ['enter@0 initial', 'exit@30'],
  ],
  [
    'after an outage the tracker gets to say that it left',
    [...arrive, backUpAt(1000), tick(1020), at(40, 5000, { received: 1030 })],
    ['enter@10', 'exit@40'],
  ],
  ['and if it says nothing, it stayed', [...arrive, backUpAt(1000), tick(1060)], ['enter@10', 'dwell@70']],
  [
    'an exit that is later confirmed',
    [
      fence({ dwellSeconds: 60, confirmSeconds: 20 }),
      at(0, 0),
      at(20, 0),
      at(50, 5000),
      tick(65),
      at(70, 5000),
    ],
    ['enter@0 initial', 'exit@50'],
  ],
  [
    'an exit that comes to nothing',
    [
      fence({ dwellSeconds: 60, confirmSeconds: 20 }),
      at(0, 0),
      at(20, 0),
      at(50, 1100),
      tick(65),
      at(70, 900),
    ],
    ['enter@0 initial', 'dwell@60'],
  ],
  [
    'in a breach',
    [fence({ rule: 'keep-in', dwellSeconds: 60 }), at(0, 0), at(100, 5000), tick(160)],
    ['breach@100', 'dwell@160'],
  ],
]);
