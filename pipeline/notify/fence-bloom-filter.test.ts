import fc from 'fast-check';
import { expect, it } from 'vitest';
import { writeFenceLabel } from '../../schemas/records/fence-label.ts';
import { FenceBloomFilter } from './fence-bloom-filter.ts';

const labelOf = (owner, id, name = id, radiusMeters = 1) =>
  writeFenceLabel({
    owner,
    id,
    name,
    radiusMeters,
    geometry: { type: 'Point', coordinates: [radiusMeters, 1] },
  });

it('knows a fence that is renamed and reshaped, whatever its id holds', () => {
  const text = fc.string({ unit: fc.constantFrom('"', ',', '\\', 'a', '🚌') });
  fc.assert(
    fc.property(text, text, text, (owner, id, name) => {
      const filter = new FenceBloomFilter();
      filter.add(labelOf(owner, id));
      expect(filter.mayHold(labelOf(owner, id, name, 2))).toBe(true);
    }),
    { seed: 1, numRuns: 300 },
  );
});

it('turns away nearly all others', () => {
  const filter = new FenceBloomFilter();
  const numbers = Array.from({ length: 1000 }, (_, index) => index);
  for (const number of numbers) filter.add(labelOf('acme', `fence-${number}`));
  const others = numbers.flatMap((number) => [
    labelOf('', `fence-${number}`),
    labelOf('acme', `fence-${1000 + number}`),
  ]);
  expect(others.filter((label) => filter.mayHold(label)).length).toBeLessThan(20);
});
