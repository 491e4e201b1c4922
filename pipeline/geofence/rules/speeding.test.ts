import { at, fence, scenarios } from '../../../test/scenario.ts';

const zone = fence({ rule: 'keep-in', speedLimitKmh: 50 });
const drive = (...speeds) => speeds.map((speed, step) => at(10 * step, 0, { speed }));

scenarios([
  ['at the limit', [zone, ...drive(50, 50)], []],
  ['once for each episode', [zone, ...drive(40, 60, 70, 40, 60)], ['speeding@10', 'speeding@40']],
  ['hovering at the limit', [zone, ...drive(51, 49, 51, 49, 49, 51)], ['speeding@0']],
  [
    'a while just under it ends the episode',
    [zone, ...drive(51, 49, 49, 49, 51)],
    ['speeding@0', 'speeding@40'],
  ],
  [
    'an unknown speed ends nothing',
    [zone, at(0, 0, { speed: 60 }), at(100, 0), at(200, 0, { speed: 60 })],
    ['speeding@0'],
  ],
  [
    'only inside, and anew on each visit',
    [
      fence({ speedLimitKmh: 50 }),
      ...[5000, 0, 1010, 0, 5000, 0].map((meters, step) => at(step, meters, { speed: 90 })),
    ],
    ['enter@1', 'speeding@1', 'exit@4', 'enter@5', 'speeding@5'],
  ],
]);
