import fc from 'fast-check';
import { expect, test } from 'vitest';
import { circle, place } from '../../test/scenario.ts';
import { FenceScopes } from './fence-scopes.ts';
import { LiveFence } from './live-fence.ts';
import { readFence } from './read-fence.ts';

const spot = fc.tuple(fc.nat(3000), fc.nat(359)).map(([meters, bearing]) => place(meters, bearing));
const tags = fc.subarray(['a', 'b']);
const fields = fc.record(
  {
    spot,
    owner: fc.constantFrom('acme', 'rival'),
    rule: fc.constantFrom('watch', 'keep-in', 'keep-out'),
    vehicles: fc.subarray(['v', 'w', 'x', 'y', 'z', '1', '2', '3']),
    tags,
    isRemoved: fc.boolean(),
  },
  { requiredKeys: ['spot'] },
);
const profile = fc.record({ owner: fc.constantFrom('', 'acme'), tags });

test('a lookup equals testing every fence', () => {
  fc.assert(
    fc.property(
      fc.array(fields, { minLength: 40, maxLength: 150 }),
      profile,
      spot,
      (given, vehicle, { latitude, longitude }) => {
        const scopes = new FenceScopes();
        const fences = given.map(({ spot: center, isRemoved: _, ...rest }, version) => {
          const geometry = { type: 'Point', coordinates: [center.longitude, center.latitude] };
          return new LiveFence(readFence(circle({ ...rest, geometry }), { timeZone: 'UTC' }), version);
        });
        for (const fence of fences) scopes.add(fence);
        scopes.lookUp('v', vehicle, latitude, longitude);
        for (const fence of fences) if (given[fence.version].isRemoved) scopes.remove(fence);

        const count = scopes.lookUp('v', vehicle, latitude, longitude);
        const expected = fences.filter(
          (fence) =>
            !given[fence.version].isRemoved &&
            fence.appliesTo('v', vehicle) &&
            (fence.rule === 'keep-in' || fence.shape.contains(latitude, longitude)),
        );
        const versions = (found) => found.map(({ version }) => version).sort((a, b) => a - b);
        expect(versions(scopes.found.slice(0, count))).toEqual(versions(expected));
      },
    ),
    { seed: 3, numRuns: 100 },
  );
});
