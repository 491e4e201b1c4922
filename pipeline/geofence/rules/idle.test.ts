import { at, fence, heartbeat, scenarios, tick } from '../../../test/scenario.ts';

const yard = fence({ idleSeconds: 100 });
const [ON, OFF] = [true, false].map((ignition) => ({ attributes: { ignition } }));
const ENTER = 'enter@0 initial';

scenarios([
  [
    'once a stop',
    [yard, at(0, 0, ON), at(90, 0), at(180, 0), at(270, 0, OFF), at(360, 0, ON), at(540, 0)],
    [ENTER, 'idle@100'],
  ],
  [
    'again at the next stop',
    [yard, at(0, 0, ON), at(120, 0), at(240, 600, { speed: 30 }), at(330, 900, { speed: 0 }), at(450, 900)],
    [ENTER, 'idle@100', 'idle@430'],
  ],
  [
    'the time starts again with the engine',
    [yard, at(0, 0, ON), at(90, 0, OFF), at(180, 0, ON), at(270, 0)],
    [ENTER],
  ],
  ['not with no word of the ignition', [yard, at(0, 0), at(200, 0), tick(900)], [ENTER]],
  ['not while it drives', [yard, ...[0, 1, 2, 3, 4].map((step) => at(30 * step, 200 * step, ON))], [ENTER]],
  ['not outside', [yard, at(0, 3000, ON), at(200, 3000)], []],
  [
    'not for a tracker that went off with the engine',
    [yard, at(0, 0, ON), tick(500), at(3600, 0, ON)],
    [ENTER],
  ],
  ['a heartbeat shows it', [yard, at(0, 0, ON), heartbeat(120), tick(121)], [ENTER, 'idle@100']],
  ['a heartbeat turns it off', [yard, at(0, 0, ON), heartbeat(60, OFF), tick(121), at(200, 0)], [ENTER]],
]);
