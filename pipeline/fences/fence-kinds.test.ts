import { expect, test } from 'vitest';
import { NO_PROFILE } from '../../schemas/records/profile.ts';
import { Catalogue } from './catalogue.ts';
import { fenceEntry } from './catalogue-records.ts';
import { readFence } from './read-fence.ts';

const read = (fence) => readFence(fence, { timeZone: 'UTC' });
const circle = { geometry: { type: 'Point', coordinates: [1, 1] }, radiusMeters: 50 };
const trucks = { around: { tags: ['truck'] }, radiusMeters: 100 };

test.each([
  [{ everywhere: false }, /^geometry is missing.*everywhere/],
  [{ everywhere: 'yes' }, /^everywhere must be boolean/],
  [{ ...circle, everywhere: true }, /^everywhere stands in place of geometry/],
  [{ ...trucks, everywhere: true }, /^around stands in place of everywhere/],
  [{ everywhere: true, radiusMeters: 5 }, /^radiusMeters is only for/],
  [{ everywhere: true, rule: 'keep-in' }, /^rule cannot be keep-in/],
  [{ everywhere: true, crossings: true }, /^crossings needs a geometry/],
  [{ ...trucks, speedLimitKmh: 0 }, /^speedLimitKmh is about one vehicle/],
  [{ around: { tags: ['a'] } }, /^radiusMeters is missing/],
  [{ ...trucks, radiusMeters: 100_001 }, /at most 100000 with around/],
  [{ ...trucks, around: { tags: [] } }, /^around must name/],
  [{ ...trucks, around: 'truck' }, /^around must name/],
  [{ ...trucks, around: { vehicle: ['a'] } }, /"around.vehicle" is not a field/],
  [{ ...trucks, around: { tags: 'a' } }, /^around.tags must be array/],
  [{ ...circle, maxAgeSeconds: 5 }, /only for a fence with around/],
  [{ ...circle, where: 'route=7' }, /^where must be an object/],
  [{ ...circle, where: { a: '<20' } }, /looks like a comparison/],
  [{ ...circle, where: { a: { $lt: 2 } } }, /takes only lt, lte, gt, gte or in/],
  [{ ...circle, where: { a: { lt: 'low' } } }, /^where.a.lt must be a number/],
  [{ ...circle, where: { a: { lt: 2, gt: 8 } } }, /can match no number/],
  [{ ...circle, where: { a: {} } }, /is empty/],
  [{ ...circle, where: { a: { in: [] } } }, /at least one value/],
  [{ ...circle, where: { a: null } }, /must be text, a number/],
])('refuses %j', (fence, message) => {
  expect(() => read(fence)).toThrow(message);
});

test('an everywhere fence is found at every place, and an around fence at none', () => {
  const catalogue = new Catalogue();
  const fences = [
    ...Array.from({ length: 20 }, (_, id) => ({ id, ...circle })),
    { id: 'all', everywhere: true, where: { route: 7 } },
    { id: 'near', owner: 'ann', ...trucks, rule: 'keep-in' },
  ];
  for (const [version, fence] of fences.entries()) catalogue.apply(fenceEntry(read(fence)), version);
  expect(catalogue.scopes.lookUp('v', { owner: 'ann', tags: [] }, -90, 180)).toBe(1);
  expect(catalogue.scopes.found[0]).toMatchObject({ id: 'all', kind: 'everywhere', isPlain: false });

  const [near] = catalogue.aroundFences;
  expect(near.maxAgeMs).toBe(Infinity);
  const sees = (owner) => near.isAround('t', { owner, tags: ['truck'] });
  expect([sees('ann'), sees('bob'), near.isAround('t', NO_PROFILE)]).toEqual([true, false, false]);
  catalogue.apply({ kind: 'fence', owner: 'ann', id: 'near' }, 99);
  expect(catalogue.aroundFences.size).toBe(0);
});
