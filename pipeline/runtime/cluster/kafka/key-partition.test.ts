import fc from 'fast-check';
import kafkajs from 'kafkajs';
import { expect, it } from 'vitest';
import { partitionOfKey } from './key-partition.ts';

it("agrees with kafkajs's Java-compatible partitioner", () => {
  const partitioner = kafkajs.Partitioners.DefaultPartitioner();
  const key = fc.string({ unit: 'grapheme', maxLength: 400, size: 'medium' });
  const agrees = fc.property(key, fc.integer({ min: 1, max: 100 }), (key, count) => {
    const partitionMetadata = Array.from({ length: count }, (_, partitionId) => ({ partitionId, leader: 1 }));
    expect(partitionOfKey(key, count)).toBe(partitioner({ topic: 't', partitionMetadata, message: { key } }));
  });
  fc.assert(agrees, { seed: 1, numRuns: 1000 });
});
