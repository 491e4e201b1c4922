import { expect, test } from 'vitest';
import {
  at,
  everywhere,
  fault,
  fence,
  heartbeat,
  play,
  register,
  remove,
  scenarios,
  tick,
} from '../../test/scenario.ts';

const route = (name) => ({ attributes: { route: name } });
const battery = (level, more = {}) => ({ attributes: { battery: level }, ...more });
const onRoute7 = (fields = {}) => fence({ rule: 'keep-in', where: { route: '7' }, ...fields });
const lowBattery = (fields = {}) =>
  everywhere({ rule: 'keep-out', where: { battery: { lt: 20 } }, ...fields });

scenarios([
  [
    'a heartbeat that is sent again does not bring back its old attributes',
    [
      lowBattery(),
      at(0, 0, battery(50)),
      heartbeat(10, battery(9)),
      at(20, 0, battery(90)),
      heartbeat(10, battery(9)),
      at(30, 0),
    ],
    ['breach@10', 'clear@20 unmatched'],
  ],
  [
    'a fence that is everywhere raises only its rules',
    [everywhere({ speedLimitKmh: 100 }), at(0, 0, { speed: 120 }), at(60, 2000, { speed: 50 }), remove()],
    ['speeding@0'],
  ],
  [
    'its timers run wherever the vehicle is',
    [everywhere({ silentSeconds: 60 }), at(0, 90_000), tick(70)],
    ['silent@60'],
  ],
  [
    'its dwell counts from when the vehicle began to match',
    [
      everywhere({ where: { door: 'open' }, dwellSeconds: 60 }),
      at(0, 0),
      at(10, 0, { attributes: { door: 'open' } }),
      tick(80),
    ],
    ['dwell@70'],
  ],
  [
    'a visit ends if its fence comes to be everywhere, and begins if it is drawn again',
    [fence({ dwellSeconds: 900 }), at(0, 0), everywhere({ dwellSeconds: 900 }), at(10, 0), fence({})],
    ['enter@0 initial', 'exit@0 reshaped', 'enter@10 initial'],
  ],
  ['a vehicle that does not match breaches nothing', [onRoute7(), at(0, 5000), at(600, 5000, route(8))], []],
  [
    'an attribute holds until it is changed',
    [onRoute7(), at(0, 0, route(7)), at(600, 5000), at(1200, 5000, route(8)), at(1800, 5000, route('7'))],
    ['breach@600', 'clear@1200 unmatched', 'breach@1800'],
  ],
  [
    'one that comes back as it stops matching clears by moving',
    [onRoute7(), at(0, 5000, route(7)), at(600, 0, route(null))],
    ['breach@0', 'clear@600'],
  ],
  [
    'one that begins to match inside a fence did not drive in',
    [fence({ where: { route: 7 } }), at(0, 0), at(10, 0, route(7)), at(600, 5000), at(1200, 0)],
    ['enter@10 initial', 'exit@600', 'enter@1200'],
  ],
  [
    'no timer runs for one that does not match',
    [onRoute7({ silentSeconds: 60 }), at(0, 0, route(7)), at(10, 0, route(8)), tick(100)],
    [],
  ],
  [
    'a timer that ran out before a position goes by the attributes until then',
    [onRoute7({ dwellSeconds: 60 }), at(0, 5000, route(7)), at(100, 5000, route(8))],
    ['breach@0', 'dwell@60', 'clear@100 unmatched'],
  ],
  [
    'confirmSeconds holds for attributes too',
    [
      lowBattery({ confirmSeconds: 30 }),
      ...[19, 20, 19, 19, 20, 19, 50, 50].map((level, step) => at(30 * step, 0, battery(level))),
    ],
    ['breach@60', 'clear@180 unmatched'],
  ],
  [
    'signs of life count',
    [
      lowBattery(),
      at(0, 0, battery(50)),
      heartbeat(10, battery(19)),
      fault(20, battery(90)),
      at(0, 0, battery(5, { received: 30 })),
      at(0, 0, battery(6, { received: 40 })),
    ],
    ['breach@10', 'clear@20 unmatched'],
  ],
  [
    'so do repeats of the last fix, dated when they came',
    [
      lowBattery(),
      ...[50, 19, 50, 19].map((level, step) => at(0, 0, battery(level, { received: 10 * step }))),
    ],
    ['breach@10', 'clear@20 unmatched', 'breach@30'],
  ],
  [
    'messages that are sent again raise nothing',
    [
      lowBattery(),
      ...[0, 100].flatMap((delay) => [
        at(0, 0, battery(50, { received: delay })),
        heartbeat(10, battery(19, { received: 10 + delay })),
        heartbeat(20, battery(50, { received: 20 + delay })),
        heartbeat(30, battery(19, { received: 30 + delay })),
      ]),
    ],
    ['breach@10', 'clear@20 unmatched', 'breach@30'],
  ],
  [
    'a position that a heartbeat overtook is dated no earlier',
    [
      lowBattery(),
      at(0, 0, battery(19)),
      heartbeat(20, battery(50)),
      at(10, 0, battery(18, { received: 21 })),
    ],
    ['breach@0', 'clear@20 unmatched', 'breach@20'],
  ],
  [
    'a jump is judged by its own attributes',
    [
      onRoute7(),
      ...[0, 10, 20, 30].map((second) => at(second, 0, route(7))),
      at(40, 5000, route(7)),
      at(50, 5000, route(8)),
    ],
    ['breach@40', 'clear@50 unmatched'],
  ],
  [
    'an edit is checked against the attributes',
    [at(0, 5000, route(7)), onRoute7({ where: { route: 8 } }), onRoute7(), onRoute7({ where: { route: 9 } })],
    ['breach@0', 'clear@0 reassigned'],
  ],
  [
    'a hop crosses only if the vehicle matches',
    [
      fence({ crossings: true, where: { route: 7 } }),
      at(0, -2000, route(7)),
      at(100, 2000),
      at(200, -2000, route(8)),
    ],
    ['cross@100'],
  ],
]);

test('an alert of a fence that is everywhere belongs to no visit', () => {
  const [alert] = play([everywhere({ speedLimitKmh: 100 }), at(0, 0, { speed: 120 })]).alerts;
  expect(alert).not.toHaveProperty('visitId');
});

test("alerts carry the name, the attributes as they were, the fence's properties and the duration", () => {
  const { alerts } = play([
    register({ name: 'Blue van' }),
    fence({ dwellSeconds: 60, properties: { site: 12 } }),
    at(0, 0, { attributes: { driver: 'Ann', load: 3, alarm: 'sos' } }),
    at(600, 5000, { attributes: { load: 0 } }),
  ]);
  const shared = { vehicleName: 'Blue van', properties: { site: 12 } };
  expect(
    alerts.map(({ type, vehicleName, attributes, properties, durationSeconds }) => ({
      type,
      vehicleName,
      attributes,
      properties,
      durationSeconds,
    })),
  ).toEqual([
    { type: 'enter', ...shared, attributes: { driver: 'Ann', load: 3 } },
    { type: 'dwell', ...shared, attributes: { driver: 'Ann', load: 3 } },
    { type: 'exit', ...shared, attributes: { driver: 'Ann', load: 0 }, durationSeconds: 600 },
  ]);
});

test("the alert that a handover raises does not tell the former owner the vehicle's new name", () => {
  const { alerts } = play([
    register({ owner: 'a', name: 'Old' }),
    fence({}),
    at(0, 0),
    register({ owner: 'b', name: 'New' }),
  ]);
  expect(alerts.map(({ owner, vehicleName }) => [owner, vehicleName])).toEqual([
    ['a', 'Old'],
    ['a', undefined],
    ['b', 'New'],
  ]);
});
