import fc from 'fast-check';
import { expect, it } from 'vitest';
import { PartitionReader } from './partition-reader.ts';

it('goes on from wherever the handler says, in batches that keep to their size', async () => {
  const large = new Uint8Array(2 ** 20);
  const fetches = fc.array(fc.integer({ min: 1, max: 7 }), { minLength: 1 });
  const moves = fc.array(fc.integer({ min: -4, max: 6 }), { minLength: 1, maxLength: 20 });
  const follows = fc.asyncProperty(fetches, moves, async (fetches, moves) => {
    const given = [];
    const asked = [100];
    const fetch = () => {
      const length = fetches[given.length % fetches.length];
      const records = Array.from({ length }, (_, at) => ({
        offset: reader.fetchOffset + at,
        key: null,
        value: large,
        timeMs: 0,
      }));
      if (!reader.isFull) reader.add(records, reader.fetchOffset + length);
    };
    const { promise, resolve } = withResolvers();
    const reader = new PartitionReader(0, 100, {
      async handle({ records }) {
        given.push(records.map(({ offset }) => offset));
        fetch();
        asked.push(records[0].offset + moves[given.length - 1]);
        return asked.at(-1);
      },
      onProgress: () => (given.length === moves.length ? resolve(reader.stop()) : fetch()),
      onFailure: resolve,
    });
    fetch();
    reader.resume();
    await promise;
    expect(given.map(([first]) => first)).toEqual(asked.slice(0, moves.length));
    for (const offsets of given)
      expect(offsets).toEqual([offsets[0], offsets[0] + 1].slice(0, offsets.length));
    expect(reader.progress).toBe(asked.at(-1));
  });
  await fc.assert(follows, { seed: 1, numRuns: 200 });
});

function withResolvers() {
  const settlers = {};
  return Object.assign(settlers, { promise: new Promise((resolve) => Object.assign(settlers, { resolve })) });
}
