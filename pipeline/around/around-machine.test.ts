import { describe, expect, test } from 'vitest';
import { AroundRig, fix } from '../../test/around-rig.ts';
import { circle, iso, place, START_MS } from '../../test/scenario.ts';
import { partitionOf } from '../stream/blocks/partitioning.ts';
import { MAX_PAIRS } from './matcher.ts';
import { MAX_WAITING_ROWS } from './reorder-buffer.ts';

const fence = (fields) => (rig) => rig.fence({ around: { vehicles: ['truck'] }, ...fields });
const both = (fields) => fence({ around: { vehicles: ['a', 'b'] }, ...fields });
const tow = (fields) => fence({ vehicles: ['trailer'], rule: 'keep-in', ...fields });
const register = (vehicleId, fields) => (rig) => rig.register(vehicleId, fields);
const at =
  (...parameters) =>
  (rig) =>
    rig.send([fix(...parameters)]);
const together = (seconds, metersById, fields) => (rig) =>
  rig.send(Object.entries(metersById).map(([vehicleId, meters]) => fix(vehicleId, seconds, meters, fields)));
const wait = (seconds) => (rig) => rig.tick(seconds);
const deleteFence = (rig) => rig.edit({ kind: 'fence', owner: '', id: 'f' });
const parked = (metersById) => [0, 10, 20].map((seconds) => together(seconds, metersById));
const route = (name) => ({ attributes: JSON.stringify({ route: name }) });
const pair = together(0, { truck: 0, van: 50 });

const resendAll = (rig) => rig.resend(0, 100).resend(1, 100).resend(2, 100);

const SCENARIOS = [
  [
    'records that come twice raise nothing twice',
    [
      fence({ around: { tags: ['lead'] } }),
      register('truck', { tags: ['lead'] }),
      pair,
      at('van', 10, 300),
      resendAll,
      at('van', 20, 50),
      register('truck', { tags: [] }),
      resendAll,
    ],
    ['enter van~truck@0', 'exit van~truck@10', 'enter van~truck@20', 'exit van~truck@20 reassigned'],
  ],
  [
    'either vehicle can open and close a pair, past the margin',
    [
      fence(),
      at('truck', 0, 0),
      at('van', 10, 200),
      at('truck', 20, 110),
      at('van', 30, 225),
      at('van', 40, 240),
    ],
    ['enter van~truck@20', 'exit van~truck@40'],
  ],
  [
    'a position over 60 s old changes nothing',
    [fence(), at('truck', 0, 0), at('van', 61, 0), at('truck', 121, 0), at('van', 190, 900)],
    ['enter van~truck@121'],
  ],
  [
    'maxAgeSeconds moves that limit',
    [fence({ maxAgeSeconds: 600 }), at('truck', 0, 0), at('van', 600, 0)],
    ['enter van~truck@600'],
  ],
  [
    'a trailer is towed from a sleeping truck',
    [tow(), together(0, { truck: 0, trailer: 10 }), at('trailer', 90_000, 5000), at('truck', 90_100, 5000)],
    ['breach trailer~truck@90000', 'clear trailer~truck@90100'],
  ],
  [
    'two that report at one moment both move before they are compared',
    [tow(), together(0, { truck: 0, trailer: 10 }), together(30, { truck: 600, trailer: 610 })],
    [],
  ],
  [
    'a pair that matches both ways is reported once',
    [both(), at('b', 0, 0), at('a', 5, 50), at('b', 10, 500)],
    ['enter a~b@5', 'exit a~b@10'],
  ],
  [
    'a position that comes a little late is compared, at the newer time',
    [fence(), at('truck', 20, 0), at('van', 10, 50)],
    ['enter van~truck@20'],
  ],
  [
    'a backlog is not compared with where the other vehicle is now',
    [
      tow(),
      at('truck', 3600, 9000),
      (rig) => rig.send([0, 1800, 3590, 3600].map((seconds) => fix('trailer', seconds, 2.5 * seconds))),
    ],
    [],
  ],
  [
    'a stray of either vehicle raises nothing',
    [
      tow(),
      ...parked({ truck: 0, trailer: 10 }),
      at('truck', 30, 3000),
      at('trailer', 32, 10),
      at('truck', 40, 0),
      at('trailer', 42, 3000),
      at('trailer', 52, 10),
    ],
    [],
  ],
  [
    'a jump that proves real is dated at the jump',
    [tow(), ...parked({ truck: 0, trailer: 10 }), at('trailer', 30, 3000), wait(70)],
    ['breach trailer~truck@30'],
  ],
  [
    'a margin of 0 turns the wait for strays off',
    [
      tow({ marginMeters: 0 }),
      ...parked({ truck: 0, trailer: 10 }),
      at('truck', 30, 3000),
      at('truck', 40, 0),
    ],
    ['breach trailer~truck@30', 'clear trailer~truck@40'],
  ],
  [
    'a coarse fix of either vehicle enters nothing',
    [fence(), at('truck', 0, 0, { accuracyMeters: 2000 }), at('van', 5, 0)],
    [],
  ],
  [
    'confirmSeconds',
    [fence({ confirmSeconds: 20 }), pair, at('van', 10, 300), at('van', 20, 50), at('truck', 40, 0)],
    ['enter van~truck@20'],
  ],
  [
    'dwell by the clock, for two at rest',
    [fence({ dwellSeconds: 300 }), pair, wait(200), wait(200), wait(400)],
    ['enter van~truck@0', 'dwell van~truck@300'],
  ],
  [
    'no dwell for two that pass and fall silent',
    [
      fence({ dwellSeconds: 300 }),
      together(0, { truck: 0, van: 50 }, { speedKmh: 40 }),
      wait(900),
      together(1000, { truck: 0, van: 9000 }),
    ],
    ['enter van~truck@0', 'exit van~truck@1000'],
  ],
  [
    'no dwell once one has driven away from the other, which sleeps',
    [fence({ dwellSeconds: 300 }), pair, at('van', 120, 900, { speedKmh: 40 }), wait(900)],
    ['enter van~truck@0'],
  ],
  [
    'a schedule arms and disarms around two at rest',
    [fence({ startsAt: iso(100), endsAt: iso(200) }), pair, wait(120), wait(120)],
    ['enter van~truck@100', 'exit van~truck@200 disarmed'],
  ],
  [
    'where picks the watched vehicle of a pair',
    [
      both({ where: { route: '7' } }),
      at('a', 0, 0, route('9')),
      at('b', 5, 50, route('7')),
      at('a', 10, 0, route('7')),
    ],
    ['enter b~a@5'],
  ],
  [
    'a pair ends when where no longer matches',
    [
      fence({ where: { route: '7' } }),
      together(0, { truck: 0, van: 50 }, route('7')),
      at('van', 10, 50, route('9')),
    ],
    ['enter van~truck@0', expect.stringMatching(/^exit van~truck@\d+ \w+/)],
  ],
  ['a new fence finds vehicles where they already are', [pair, fence()], ['enter van~truck@0']],
  [
    'a fence that is renamed raises nothing',
    [fence(), pair, fence({ name: 'Other' })],
    ['enter van~truck@0'],
  ],
  [
    'one that shrinks closes, and one that grows opens',
    [fence(), pair, fence({ radiusMeters: 10 }), at('van', 30, 50), fence()],
    ['enter van~truck@0', 'exit van~truck@2 reshaped', 'enter van~truck@30'],
  ],
  [
    'a new rule closes the visit',
    [fence(), pair, fence({ rule: 'keep-out' })],
    ['enter van~truck@0', 'exit van~truck@2 reshaped', 'breach van~truck@2'],
  ],
  [
    'a fence that moves to another vehicle closes',
    [fence(), pair, fence({ around: { vehicles: ['bus'] } })],
    ['enter van~truck@0', 'exit van~truck@0 reassigned'],
  ],
  [
    'deleting closes, and drawing it again opens another visit',
    [fence(), pair, deleteFence, fence(), deleteFence, fence()],
    [
      'enter van~truck@0',
      'exit van~truck@2 deleted',
      'enter van~truck@2',
      'exit van~truck@4 deleted',
      'enter van~truck@4',
    ],
  ],
  [
    'tags open and close',
    [
      fence({ around: { tags: ['lead'] } }),
      pair,
      register('truck', { tags: ['lead'] }),
      register('truck', { tags: [] }),
    ],
    ['enter van~truck@0', 'exit van~truck@0 reassigned'],
  ],
  [
    'retiring closes',
    [fence(), pair, register('truck', { retired: true }), together(20, { truck: 0, van: 50 })],
    ['enter van~truck@0', 'exit van~truck@0 retired'],
  ],
  [
    "an owner's fence sees only that owner's vehicles, until one is handed over",
    [
      register('truck', { owner: 'ann' }),
      register('van', { owner: 'ann' }),
      register('spy', { owner: 'bob' }),
      fence({ owner: 'ann', around: { vehicles: ['truck', 'spy'] } }),
      together(0, { truck: 0, van: 50, spy: 20, stranger: 30 }),
      register('truck', { owner: 'bob' }),
      together(20, { truck: 0, van: 50 }),
    ],
    ['enter van~truck@0', 'exit van~truck@0 reassigned'],
  ],
  [
    'an erased vehicle leaves its pairs without an alert',
    [fence(), pair, (rig) => rig.erase('truck'), at('van', 10, 50), deleteFence],
    ['enter van~truck@0'],
  ],
];

describe.each([false, true])('restarting before every batch: %s', (restartsAlways) => {
  test.each(SCENARIOS)('%s', (_name, steps, expected) => {
    const rig = Object.assign(new AroundRig(), { restartsAlways });
    for (const step of steps) step(rig).settle(rig.hasPositions ? 1 : 0);
    expect(rig.settle().story).toEqual(expected);
    expect(new Set(rig.alerts.map(({ id }) => id)).size).toBe(rig.alerts.length);
  });
});

test('an alert says where both vehicles were', () => {
  const rig = fence()(new AroundRig());
  rig.send([fix('truck', 0, 0), fix('van', 0, 500), fix('van', 20, 50)]).settle();
  expect(rig.alerts).toMatchObject([
    { ...place(50), center: place(0), distanceMeters: 50, thresholdMeters: 100 },
  ]);
  expect(rig.alerts[0].initial).toBeUndefined();
});

test('with no around fence the stage is sent nothing, and with one, only the vehicles that it concerns', () => {
  const rig = new AroundRig().fence(circle()).register('van', { tags: ['any'] });
  rig.send([fix('van', 0, 0)]).settle();
  expect(rig.nearby).toEqual([]);
  tow()(rig)
    .send([fix('van', 10, 0), fix('truck', 10, 0)])
    .settle();
  expect(rig.nearby.reduce((sum, { weight }) => sum + weight, 0)).toBe(1);
});

test('a depot of 1,000 raises a bounded number of alerts, says so, and starves no other fence', () => {
  const ids = Array.from({ length: 1000 }, (_, number) => `v${number}`);
  const rig = new AroundRig().fence({ around: { vehicles: ids } });
  rig.fence({ id: 'last', around: { vehicles: ['v998'] }, vehicles: ['v999'] });
  for (const seconds of [0, 10, 20])
    rig.send(ids.map((id, number) => fix(id, seconds, number % 40))).settle();
  expect(rig.alerts.length).toBeGreaterThan(20 * ids.length);
  expect(rig.alerts.length).toBeLessThanOrEqual((MAX_PAIRS * ids.length) / 2 + 1);
  expect(rig.alerts.filter(({ fenceId }) => fenceId === 'last')).toHaveLength(1);
  expect(rig.rows.filter(({ table }) => table === 'crowded-fences')).toMatchObject([{ key: '["","f"]' }]);
  expect(deleteFence(rig).drain().rows).toContainEqual({
    table: 'crowded-fences',
    key: '["","f"]',
    value: null,
  });
});

test('one vehicle may have any number in its circle', () => {
  const rig = fence()(new AroundRig());
  rig
    .send([fix('truck', 0, 0), ...Array.from({ length: 300 }, (_, number) => fix(`v${number}`, 0, 10))])
    .settle();
  expect(rig.alerts).toHaveLength(300);
});

test('a partition that falls further behind than positions can wait causes no false breach', () => {
  const rig = tow({ marginMeters: 0 })(new AroundRig(2));
  const [slow, fast] = ['truck', 'trailer'].map((vehicleId) => rig.partitions[partitionOf(vehicleId, 2)]);
  expect(slow).not.toBe(fast);
  together(0, { truck: 0, trailer: 0 })(rig).settle();
  const { latitude, longitude } = place(0);
  const drive = (vehicleId, stride) =>
    Array.from({ length: MAX_WAITING_ROWS / stride + 1 }, (_, step) => ({
      vehicleId,
      timeMs: START_MS + 1000 + 100 * stride * step,
      latitude: latitude + (stride * step) / 1e6,
      longitude,
    }));
  rig.send(drive('trailer', 1)).send(drive('truck', 100));
  for (const worker of [fast, rig.around]) rig.work(worker);
  expect(rig.rows.at(-1).value).toBe(String(MAX_WAITING_ROWS / 2));
  expect(rig.settle().story).toEqual([]);
});
