import fc from 'fast-check';
import { expect, it } from 'vitest';
import { sharePartitions } from './share-partitions.ts';

it('gives each partition to one member, evenly, whatever the members claim to hold', () => {
  const claims = fc.array(fc.uniqueArray(fc.nat(20)), { minLength: 1, maxLength: 8 });
  const isFair = fc.property(claims, fc.integer({ min: 1, max: 16 }), (claims, count) => {
    const shares = [
      ...sharePartitions(new Map(claims.map((held, index) => [`m${index}`, held])), count).values(),
    ];
    expect(shares.flat().sort((a, b) => a - b)).toEqual([...Array(count).keys()]);
    const sizes = shares.map(({ length }) => length);
    expect(Math.max(...sizes) - Math.min(...sizes)).toBeLessThanOrEqual(1);
  });
  fc.assert(isFair, { seed: 1 });
});

it('moves only what a newcomer needs', () => {
  const held = new Map(Object.entries({ c: [], a: [0, 2, 4], b: [1, 3, 5] }));
  expect(Object.fromEntries(sharePartitions(held, 6))).toEqual({ a: [0, 2], b: [1, 3], c: [4, 5] });
});
