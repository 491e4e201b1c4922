import fc from 'fast-check';
import { expect, test } from 'vitest';
import { pack, unpack } from './packing.ts';

test('a message unpacks to what was packed, in the same thread and from any copy of its bytes', () => {
  const column = fc.array(fc.constantFrom(0, -0, Number.NaN, Infinity, 1.5), { minLength: 2, maxLength: 2 });
  const check = (ids, columns) => {
    const packed = pack('positions', { ids }, 2, columns);
    const unaligned = new Uint8Array([0, ...packed]).subarray(1);
    // A column of zeros is stored as one zero, which has no sign.
    const expected = columns.map((values) => (values.every((value) => value === 0) ? [0, 0] : values));
    for (const bytes of [packed, new Uint8Array(packed), unaligned]) {
      const found = unpack(bytes);
      expect(found).toMatchObject({ header: { ids }, rowCount: 2 });
      expect(found.columns.map((values) => [...values])).toEqual(expected);
    }
  };
  fc.assert(fc.property(fc.array(fc.string({ unit: 'binary' })), fc.array(column), check), { seed: 2 });
});
