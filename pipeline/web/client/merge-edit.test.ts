import { expect, it } from 'vitest';
import { mergeEdit } from './merge-edit.ts';

const [a, b, c] = ['a', 'b', 'c'].map((name) => ({ email: `${name}@example.com` }));
const geometry = { type: 'Point', coordinates: [1, 1] };
const moved = { type: 'Point', coordinates: [2, 2] };
const opened = {
  id: 'x',
  name: 'Yard',
  rule: 'watch',
  geometry,
  radiusMeters: 5,
  dwellSeconds: 9,
  notify: [a],
};

it.each([
  [{ name: 'Mine' }, { rule: 'keep-out' }, { name: 'Mine', rule: 'keep-out' }, []],
  [{ dwellSeconds: undefined }, { silentSeconds: 1 }, { dwellSeconds: undefined, silentSeconds: 1 }, []],
  [{ name: 'Mine' }, { dwellSeconds: undefined }, { name: 'Mine', dwellSeconds: undefined }, []],
  [{ name: 'Both' }, { name: 'Both' }, { name: 'Both' }, []],
  [{ name: 'Mine' }, { name: 'Theirs' }, { name: 'Mine' }, ['name']],
  [{ radiusMeters: 7 }, { geometry: moved }, { radiusMeters: 7 }, ['geometry']],
  [{ notify: [a, b] }, { notify: [a, c] }, { notify: [a, c, b] }, []],
  [{ notify: [a, b] }, { notify: undefined }, { notify: [b] }, []],
  [{ notify: [] }, { notify: [a, c] }, { notify: [c] }, []],
  [{ notify: [] }, {}, { notify: undefined }, []],
  [{ notify: [b] }, { notify: [c] }, { notify: [b] }, ['notify']],
])('merges my %j with their %j', (mine, theirs, result, conflicts) => {
  expect(mergeEdit(opened, { ...opened, ...mine }, { ...opened, ...theirs })).toEqual({
    fence: { ...opened, ...result },
    conflicts,
  });
});
