import { expect, it } from 'vitest';
import { CAPTURED_BATCHES } from '../../../../test/cluster/captured-batches.ts';
import { decompress } from './decompress.ts';

it.each(CAPTURED_BATCHES)('refuses $codec from $client one byte past the limit', ({ type, packed }) => {
  const { length } = decompress(type, packed, 2 ** 20);
  expect(decompress(type, packed, length)).toHaveLength(length);
  expect(() => decompress(type, packed, length - 1)).toThrow(String(length - 1));
});
