import fc from 'fast-check';
import { expect, test } from 'vitest';
import { at, fence, iso, play, playBehind, register, remove, scenarios, tick } from '../../test/scenario.ts';

const inside = [fence({}), at(0, 5000), at(10, 500)];

scenarios([
  ['drawn around a parked vehicle', [at(0, 0), fence({})], ['enter@0 initial']],
  [
    'a tether that is already broken',
    [at(0, 5000), fence({ rule: 'keep-in', vehicles: ['v'] })],
    ['breach@0'],
  ],
  ['renamed', [...inside, fence({ name: 'Other' }), at(20, 5000)], ['enter@10', 'exit@20']],
  [
    'renamed with the vehicle in its margin',
    [...inside, at(20, 1010), fence({ name: 'Other' })],
    ['enter@10'],
  ],
  ['reshaped, and still around it', [...inside, fence({ radiusMeters: 600 })], ['enter@10']],
  ['reshaped away from it', [...inside, fence({ radiusMeters: 100 })], ['enter@10', 'exit@10 reshaped']],
  [
    'given another rule',
    [...inside, fence({ rule: 'keep-out' })],
    ['enter@10', 'exit@10 reshaped', 'breach@10'],
  ],
  ['disarmed', [...inside, tick(50), fence({ endsAt: iso(40) })], ['enter@10', 'exit@40 disarmed']],
  [
    'disarmed, and armed again',
    [...inside, tick(50), fence({ endsAt: iso(40) }), fence({ endsAt: iso(900) })],
    ['enter@10', 'exit@40 disarmed', 'enter@40 initial'],
  ],
  [
    'disarmed, armed for good, and left by a position that was on its way',
    [...inside, tick(50), fence({ endsAt: iso(40) }), fence({}), at(30, 5000, { received: 51 })],
    ['enter@10', 'exit@40 disarmed', 'enter@40 initial', 'exit@40'],
  ],
  ['deleted', [...inside, remove(), at(20, 5000)], ['enter@10', 'exit@10 deleted']],
  [
    'deleted and drawn again, twice',
    [...inside, remove(), fence({}), remove(), fence({})],
    ['enter@10', 'exit@10 deleted', 'enter@10 initial', 'exit@10 deleted', 'enter@10 initial'],
  ],
  [
    'deleted once the clock has disarmed it, and drawn again',
    [fence({ endsAt: iso(40) }), at(10, 0), tick(50), remove(), fence({}), fence({ id: 'g' }), at(60, 5000)],
    [
      'enter@10 initial',
      'exit@40 disarmed',
      'enter@40 initial',
      'enter@10 g initial',
      'exit@60',
      'exit@60 g',
    ],
  ],
  [
    'armed by the clock, and given another rule and no start',
    [fence({ startsAt: iso(40) }), at(10, 0), tick(50), fence({ rule: 'keep-out' })],
    ['enter@40 initial', 'exit@50 reshaped', 'breach@50'],
  ],
  [
    'armed by the clock, taken from the vehicle, and given back with no start',
    [
      fence({ startsAt: iso(40) }),
      at(10, 0),
      tick(50),
      fence({ tags: ['night'] }),
      register({ tags: ['night'] }),
    ],
    ['enter@40 initial', 'exit@40 reassigned', 'enter@40 initial'],
  ],
  ['given a dwell', [...inside, fence({ dwellSeconds: 30 }), tick(40)], ['enter@10', 'dwell@40']],
  [
    'a tag added and taken away',
    [fence({ tags: ['night'] }), at(0, 0), register({ tags: ['night'] }), register({ tags: ['day'] })],
    ['enter@0 initial', 'exit@0 reassigned'],
  ],
  ['a tag that does not matter', [...inside, register({ tags: ['red'] })], ['enter@10']],
  [
    'by both name and tag',
    [register({ tags: ['a', 'b'] }), fence({ vehicles: ['v'], tags: ['a', 'b'] }), at(0, 0)],
    ['enter@0 initial'],
  ],
  [
    "another owner's fence that names it",
    [register({ owner: 'acme' }), fence({ owner: 'rival', vehicles: ['v'] }), at(0, 0)],
    [],
  ],
  [
    'handed to another owner',
    [
      register({ owner: 'acme' }),
      fence({ owner: 'acme' }),
      fence({ id: 'g', owner: 'rival' }),
      at(0, 0),
      register({ owner: 'rival' }),
    ],
    ['enter@0 initial', 'exit@0 reassigned', 'enter@0 g initial'],
  ],
  [
    "given its first owner during a visit to an admin's fence",
    [...inside, register({ owner: 'acme' })],
    ['enter@10'],
  ],
]);

test("each owner gets their own part of a visit to an admin's fence", () => {
  const { alerts } = play(
    [register({ owner: 'acme' }), ...inside, register({ owner: 'rival' }), at(20, 5000)],
    true,
  );
  expect(alerts.map(({ type, owner }) => `${type} ${owner}`)).toEqual([
    'enter acme',
    'exit acme',
    'enter rival',
    'exit rival',
  ]);
});

/** Runs of steps that end with no fence left. A position's time is off by one of the skews, in seconds. */
function anyRun(skews: number[], moveWeight: number) {
  const fields = fc.record(
    {
      id: fc.constantFrom('f', 'g'),
      rule: fc.constantFrom('watch', 'keep-in', 'keep-out'),
      radiusMeters: fc.constantFrom(300, 1000),
      tags: fc.constant(['night']),
      confirmSeconds: fc.constant(60),
      dwellSeconds: fc.constant(120),
      silentSeconds: fc.constant(200),
      speedLimitKmh: fc.constant(50),
      crossings: fc.constant(true),
      schedule: fc.constant({
        timeZone: 'UTC',
        windows: [
          { from: '00:05', to: '00:15' },
          { from: '00:20', to: '00:40' },
        ],
      }),
    },
    { requiredKeys: ['id'] },
  );
  const move = fc.tuple(fc.constantFrom(0, 310, 990, 1010, 3000), fc.constantFrom(...skews), fc.nat(90));
  const step = fc.oneof(
    {
      weight: moveWeight,
      arbitrary: move.map(
        ([meters, skew, speed]) =>
          (now) =>
            at(now + skew, meters, { received: now, speed }),
      ),
    },
    { weight: 2, arbitrary: fc.constant(tick) },
    { weight: 2, arbitrary: fields.map((given) => () => fence(given)) },
    { weight: 1, arbitrary: fc.constantFrom('f', 'g').map((id) => () => remove(id)) },
    {
      weight: 1,
      arbitrary: fc
        .constantFrom({}, { tags: ['night'] }, { owner: 'a' }, { owner: 'b' })
        .map((given) => () => register(given)),
    },
  );
  return fc
    .array(step, { minLength: 20, maxLength: 60 })
    .map((makers) => [...makers.map((make, place) => make(50 * place)), remove('f'), remove('g')]);
}

test("with a true clock, no edit makes a fence's visits overlap", () => {
  fc.assert(
    fc.property(anyRun([0], 1), (steps) => {
      const changes = play(steps).alerts.filter(({ type }) => /enter|exit|breach|clear/.test(type));
      for (const id of ['f', 'g']) {
        const times = changes.filter(({ fenceId }) => fenceId === id).map(({ timestamp }) => timestamp);
        expect(times).toEqual(times.toSorted());
      }
    }),
    { seed: 12, numRuns: 1000 },
  );
});

test('a worker that is behind the edits raises the same alerts as one that keeps up', () => {
  fc.assert(
    fc.property(anyRun([0, 0, 0, -90, 200], 6), fc.boolean(), (steps, restartsAlways) => {
      const byId = ({ alerts }) => alerts.toSorted((a, b) => a.id.localeCompare(b.id));
      expect(byId(playBehind(steps, restartsAlways))).toEqual(byId(play(steps)));
    }),
    { seed: 13, numRuns: 200 },
  );
});

test('attributes do not pass to the next owner, but do to the first', () => {
  const owned = [at(0, 0, { attributes: { driver: 'Ann' } }), register({ owner: 'acme' })];
  expect(play(owned, true).vehicle.attributes.values).toEqual({ driver: 'Ann' });
  const sold = [...owned, register({ owner: 'rival' }), at(10, 0, { attributes: { fuel: 9 } })];
  expect(play(sold, true).vehicle.attributes.values).toEqual({ fuel: 9 });
});

test('whatever happens, visits alternate, ids are unique, restarts change nothing, and none stays open', () => {
  fc.assert(
    fc.property(anyRun([0, 0, 0, -90, 200], 6), (steps) => {
      const { alerts } = play(steps);
      const open = new Map();
      for (const { type, fenceId, visitId } of alerts) {
        if (type === 'enter' || type === 'breach') {
          expect(open.has(fenceId)).toBe(false);
          open.set(fenceId, visitId);
        } else if (type === 'exit' || type === 'clear') {
          expect(open.get(fenceId)).toBe(visitId);
          open.delete(fenceId);
        }
      }
      expect(open.size).toBe(0);
      const ids = alerts.map(({ id }) => id);
      expect(new Set(ids).size).toBe(ids.length);
      expect(
        play(steps, true)
          .alerts.map(({ id }) => id)
          .sort(),
      ).toEqual(ids.sort());
    }),
    { seed: 11, numRuns: 400 },
  );
});
