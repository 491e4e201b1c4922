import { expect, it } from 'vitest';
import { allObjects, toNdjson } from './all-objects.ts';
import { readBackProblems } from './read-back.ts';

const objects = allObjects('a');
const summary = '{"exportedCount":1,"missingRefCount":0,"missingReferences":[]}';

it('finds nothing wrong with a whole export, even under the new ids of another space', () => {
  expect(readBackProblems(objects, toNdjson(objects) + summary)).toEqual([]);
  const moved = (it) => ({
    ...it,
    id: `new-${it.id}`,
    originId: it.id,
    references: it.references?.map(moved),
  });
  expect(readBackProblems(objects, toNdjson(objects.map(moved)))).toEqual([]);
});

it('names what is missing, what points to it, and a dashboard that lost panels', () => {
  const exported = objects
    .filter(({ id }) => id !== 'a-fleet-heat-map')
    .map((it) => (it.id === 'a-dispatch' ? { ...it, attributes: { panelsJSON: '[]' } } : it));
  expect(readBackProblems(objects, toNdjson(exported))).toEqual([
    'map a-fleet-heat-map is missing',
    'dashboard a-fleet points to a missing map a-fleet-heat-map',
    'dashboard a-dispatch lost panels',
  ]);
});
