import fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitRecords } from './joined-records.ts';
import { Storage } from './storage.ts';

const anyRecord = fc.record({
  key: fc.option(fc.string({ unit: 'grapheme' })),
  value: fc.option(fc.oneof(fc.uint8Array({ minLength: 1 }), fc.constant(new Uint8Array(3)))),
  timeMs: fc.nat(),
  weight: fc.constantFrom(0, 1, 60_000),
});

function readAll(storage, endOffset) {
  const records = [];
  for (let offset = 0; ; offset = records.at(-1).offset + 1) {
    const batch = splitRecords('tracks', storage.readLog('tracks', offset, endOffset));
    if (batch.length === 0) return records;
    records.push(...batch);
  }
}

test('records come back from the file as they were written, whatever their bytes', async () => {
  const check = async (given) => {
    const storage = new Storage(':memory:');
    const records = given.map((record, offset) => ({ ...record, topic: 'tracks', offset }));
    storage.write([{ records }]);
    const read = readAll(storage, records.length);
    expect(
      read.map((record) => ({ ...record, value: record.value && new Uint8Array(record.value) })),
    ).toEqual(records);
    await storage.close();
  };
  await fc.assert(fc.asyncProperty(fc.array(anyRecord), check), { seed: 3, numRuns: 100 });
});

test('trimming deletes all that the slowest reader has passed, however much that is, and no more', async () => {
  const storage = new Storage(':memory:');
  const record = { topic: 'tracks', key: null, value: Uint8Array.of(1), timeMs: 0, weight: 1 };
  const cursor = (group, nextOffset) => ({ group, topic: 'tracks', nextOffset });
  const records = Array.from({ length: 5000 }, (_, offset) => ({ ...record, offset }));
  storage.write([{ records, cursors: [cursor('slow', 4990), cursor('quick', 5000)] }]);
  await storage.trim();
  expect(readAll(storage, 5000).map(({ offset }) => offset)).toEqual(
    records.slice(4990).map(({ offset }) => offset),
  );
  await storage.close();
});
