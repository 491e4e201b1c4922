import { expect, test } from 'vitest';
import { partitionOf } from './partitioning.ts';

test.each(['bus-', 'truck-', ''])('ids that count up from %j spread evenly', (prefix) => {
  const partitions = Array.from({ length: 1200 }, (_, number) => partitionOf(`${prefix}${number}`, 6));
  expect(new Set(partitions.slice(0, 10)).size).toBeGreaterThan(3);
  for (let partition = 0; partition < 6; partition++) {
    expect(partitions.filter((one) => one === partition).length).toBeGreaterThan(160);
  }
});
