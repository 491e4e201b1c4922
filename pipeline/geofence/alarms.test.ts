import { expect, test } from 'vitest';
import { at, everywhere, fault, fence, heartbeat, iso, play, scenarios } from '../../test/scenario.ts';

const alarm = (kind = 'sos', more = {}) => ({ attributes: { alarm: kind }, ...more });
const alarms = (fields = {}) => everywhere({ alarms: true, ...fields });
const parked = [0, 10, 20, 30].map((second) => at(second, 0));

scenarios([
  [
    'each message that carries one, and none that follows',
    [alarms(), at(0, 0, alarm()), at(10, 0, alarm()), at(20, 0), at(30, 0, { attributes: { fuel: 3 } })],
    ['alarm@0', 'alarm@10'],
  ],
  [
    'values that say there is none',
    [
      alarms(),
      ...[null, false, 0, '', 'None'].map((kind, step) => at(step, 0, alarm(kind))),
      at(9, 0, { attributes: { last: { alarm: 'sos' } } }),
    ],
    [],
  ],
  [
    'signs of life',
    [alarms(), at(0, 0), heartbeat(10, alarm()), fault(20, alarm())],
    ['alarm@10', 'alarm@20'],
  ],
  [
    'a repeat of an old fix is dated when it came',
    [alarms(), at(0, 0), at(0, 0, alarm('sos', { received: 200_000 }))],
    ['alarm@200000'],
  ],
  [
    'so is a fault with a lost date',
    [alarms(), at(0, 0), fault(-1e9, alarm('sos', { received: 50 }))],
    ['alarm@50'],
  ],
  ['two at one time', [alarms(), at(0, 0, alarm()), at(0, 0, alarm('powerCut'))], ['alarm@0', 'alarm@0.001']],
  [
    'a stray, at once',
    [alarms({ speedLimitKmh: 50 }), ...parked, at(40, 5000, alarm('sos', { speed: 99 })), at(50, 0)],
    ['alarm@40'],
  ],
  ['a late position', [alarms(), ...parked, at(5, 0, alarm('sos', { received: 40 }))], ['alarm@5']],
  [
    'once however often it is resent',
    [
      alarms(),
      ...[0, 100, 200].flatMap((delay) => [
        at(0, 0, alarm('sos', { received: delay })),
        heartbeat(10, alarm('sos', { received: 10 + delay })),
        at(20, 50, alarm('sos', { received: 20 + delay })),
      ]),
    ],
    ['alarm@0', 'alarm@10', 'alarm@20'],
  ],
  [
    'only inside a drawn fence',
    [fence({ alarms: true }), at(0, 5000, alarm()), at(600, 0, alarm()), at(700, 1010, alarm())],
    ['enter@600', 'alarm@600', 'alarm@700'],
  ],
  [
    'anywhere for a keep-in fence',
    [fence({ alarms: true, rule: 'keep-in' }), at(0, 0, alarm()), at(600, 5000, alarm())],
    ['alarm@0', 'breach@600', 'alarm@600'],
  ],
  ['only while armed', [alarms({ startsAt: iso(10) }), at(0, 0, alarm()), at(20, 0, alarm())], ['alarm@20']],
  [
    '`where` chooses the kinds',
    [alarms({ where: { alarm: 'sos' } }), at(0, 0, alarm('hardBraking')), at(10, 0, alarm())],
    ['alarm@10'],
  ],
]);

test('an alarm says which it was, and a late one shows nothing of a later time', () => {
  const { alerts } = play([
    alarms(),
    at(10, 0, { attributes: { driver: 'Ann' } }),
    at(20, 0, alarm()),
    at(5, 0, alarm('fall', { received: 30 })),
  ]);
  expect(alerts.map(({ attributes, late }) => [attributes, late])).toEqual([
    [{ driver: 'Ann', alarm: 'sos' }, undefined],
    [{ alarm: 'fall' }, true],
  ]);
});

test('more alarms than a vehicle remembers keep their ids when they are resent', () => {
  const day = (delay) =>
    Array.from({ length: 40 }, (_, step) =>
      (step % 2 ? at : (second, _meters, extras) => heartbeat(second, extras))(
        10 + step,
        step,
        alarm('sos', { received: delay || 10 + step }),
      ),
    );
  const { alerts } = play([alarms(), at(0, 0), ...day(0), ...day(1000)]);
  expect(new Set(alerts.map(({ id }) => id)).size).toBe(40);
});
