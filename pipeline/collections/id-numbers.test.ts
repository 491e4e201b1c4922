import fc from 'fast-check';
import { expect, test } from 'vitest';
import { IdNumbers } from './id-numbers.ts';

test('finds what a Map would, through any run of additions and removals, and reuses numbers', () => {
  const ids = Array.from({ length: 150 }, (_, number) => `v${number}`);
  const toggles = fc.array(fc.constantFrom(...ids), { maxLength: 1000, size: 'max' });
  const check = (toggled) => {
    const [numbers, model] = [new IdNumbers(), new Map()];
    let most = 0;
    for (const id of toggled) {
      expect(numbers.remove(id)).toBe(model.get(id));
      if (!model.delete(id)) model.set(id, numbers.add(id));
      most = Math.max(most, model.size);
    }
    expect(ids.map((id) => numbers.find(id))).toEqual(ids.map((id) => model.get(id)));
    expect([numbers.size, numbers.ids.length]).toEqual([model.size, most]);
  };
  fc.assert(fc.property(toggles, check), { seed: 1, numRuns: 50 });
});
