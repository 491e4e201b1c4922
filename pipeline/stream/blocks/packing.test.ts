import fc from 'fast-check';
import { expect, test } from 'vitest';
import { pack, unpack } from './packing.ts';

test('a message unpacks to the same in the thread that packed it, and from a copy of its bytes', () => {
  const column = fc.array(fc.constantFrom(0, -0, Number.NaN, Infinity, 1.5), { minLength: 2, maxLength: 2 });
  const check = (ids, columns) => {
    const packed = pack('positions', { ids }, 2, columns);
    expect(unpack(packed)).toEqual(unpack(new Uint8Array(packed)));
    expect(unpack(packed).header).toEqual({ ids });
  };
  fc.assert(fc.property(fc.array(fc.string({ unit: 'binary' })), fc.array(column), check), { seed: 2 });
});
