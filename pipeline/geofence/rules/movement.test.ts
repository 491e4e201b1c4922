import { at, fence, iso, scenarios } from '../../../test/scenario.ts';

const yard = (fields = {}) => fence({ movement: true, radiusMeters: 5000, ...fields });
const parked = (from, to, meters) =>
  Array.from({ length: (to - from) / 30 + 1 }, (_, step) => at(from + 30 * step, meters, { speed: 0 }));
const drive = (from, ...places) => places.map((meters, step) => at(from + 30 * step, meters, { speed: 36 }));
const ENTER = 'enter@0 initial';

scenarios([
  [
    'once a trip, whatever its short waits',
    [
      yard(),
      ...parked(0, 300, 0),
      ...drive(330, 300, 600),
      ...parked(390, 480, 600),
      ...drive(510, 900),
      ...parked(540, 870, 900),
      ...drive(900, 1200),
    ],
    [ENTER, 'moving@330', 'moving@900'],
  ],
  [
    'with no speeds, at the second fix away',
    [yard(), at(0, 0), at(300, 0), at(330, 300), at(360, 600)],
    [ENTER, 'moving@360'],
  ],
  [
    'not at a jump',
    [yard(), ...parked(0, 300, 0), at(330, 2000, { speed: 50 }), ...parked(360, 420, 0)],
    [ENTER],
  ],
  ['not at a jump between rare fixes', [yard(), at(0, 0), at(600, 0), at(1200, 2000), at(1800, 0)], [ENTER]],
  [
    'when the fence arms during a trip',
    [yard({ startsAt: iso(80) }), ...drive(0, 0, 300, 600, 900, 1200)],
    ['enter@90 initial', 'moving@90'],
  ],
  [
    'only inside, and not again on coming back',
    [yard({ radiusMeters: 400 }), ...drive(0, 900, 600, 300, 600, 300)],
    ['enter@60', 'moving@60', 'exit@90', 'enter@120'],
  ],
  [
    'a tether, though the vehicle has left it',
    [yard({ rule: 'keep-in', radiusMeters: 100 }), ...parked(0, 300, 0), ...drive(330, 300)],
    ['breach@330', 'moving@330'],
  ],
]);
