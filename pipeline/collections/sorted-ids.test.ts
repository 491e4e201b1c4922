import fc from 'fast-check';
import { expect, it } from 'vitest';
import { compareIds, SortedIds } from './sorted-ids.ts';

const byBytes = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b));

it('orders ids as their UTF-8 bytes', () => {
  const id = fc.string({
    unit: fc.constantFrom('a', 'é', '\ue000', '\uffff', '🚚', '🚛', '𐀀'),
    maxLength: 3,
  });
  fc.assert(
    fc.property(id, id, (a, b) => Math.sign(compareIds(a, b)) === byBytes(a, b)),
    { seed: 1, numRuns: 1000 },
  );
});

it('reads on from any id while ids come and go', async () => {
  const ids = new Set(Array.from({ length: 3000 }, (_, index) => `v${index}`));
  const sorted = new SortedIds(ids, (id) => ids.has(id));
  for (const toggled of [/^$/, /^v1/, /7$/, /./, /^v2/]) {
    for (let index = 0; index < 3000; index++) {
      const id = `v${index}`;
      if (!toggled.test(id)) continue;
      if (!ids.delete(id)) ids.add(id);
      sorted.touch(id);
    }
    const all = [...ids].sort(byBytes);
    expect(await sorted.after(undefined, 5000)).toEqual(all);
    for (const from of ['a', 'v1', 'v1999', 'v25x', 'z']) {
      expect(await sorted.after(from, 700)).toEqual(all.filter((id) => id > from).slice(0, 700));
    }
  }
});
