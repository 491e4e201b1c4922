import { at, backUpAt, fault, fence, heartbeat, scenarios, tick } from '../../../test/scenario.ts';

const tether = fence({ rule: 'keep-in', silentSeconds: 60 });

scenarios([
  ['a tethered vehicle, once', [tether, at(0, 0), tick(59), tick(60), tick(900)], ['silent@60']],
  [
    'again after it has been heard',
    [tether, at(0, 0), tick(60), at(100, 0), tick(160)],
    ['silent@60', 'silent@160'],
  ],
  ['a heartbeat postpones it', [tether, at(0, 0), heartbeat(50), tick(109), tick(110)], ['silent@110']],
  [
    'a repeat of the last fix postpones it',
    [tether, at(0, 0), at(0, 0, { received: 50 }), tick(109), tick(110)],
    ['silent@110'],
  ],
  [
    'a heartbeat ends a silence',
    [tether, at(0, 0), tick(60), heartbeat(100), tick(160)],
    ['silent@60', 'silent@160'],
  ],
  ['an invalid fix does not postpone it', [tether, at(0, 0), fault(50), tick(60)], ['silent@60']],
  [
    'heartbeats that were uploaded late',
    [
      tether,
      ...[at(0, 0, { received: 150 }), heartbeat(50, { received: 150 }), heartbeat(100, { received: 150 })],
      at(150, 0),
      tick(209),
    ],
    [],
  ],
  ['a tether that is drawn between heartbeats', [at(0, 0), heartbeat(5000), tether, tick(5059)], []],
  ['a heartbeat before any fix', [tether, heartbeat(0), tick(900), at(900, 0)], []],
  ['reporting in time', [tether, at(0, 0), at(60, 0), tick(119)], []],
  ['a gap between positions', [tether, at(0, 0), at(200, 0)], ['silent@60']],
  [
    'it closes no visit',
    [fence({ silentSeconds: 60 }), at(0, 0), tick(9000)],
    ['enter@0 initial', 'silent@60'],
  ],
  ['outside a watched place', [fence({ silentSeconds: 60 }), at(0, 5000), tick(9000)], []],
  [
    'not because we were down',
    [tether, at(0, 0), tick(30), backUpAt(5000), tick(5059), at(5059, 0), tick(5100)],
    [],
  ],
  [
    'but if it stays quiet afterwards',
    [tether, at(0, 0), tick(30), backUpAt(5000), tick(5060)],
    ['silent@60'],
  ],
  ['a recording is not silent for being old', [tether, at(0, 0, { received: 90_000 }), tick(90_059)], []],
]);
