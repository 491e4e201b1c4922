import fc from 'fast-check';
import { expect, test } from 'vitest';
import { TOPICS } from '../../../schemas/topics.ts';
import { splitRecords } from './joined-records.ts';
import { Storage } from './storage.ts';

const anyRecord = fc.record({
  key: fc.option(fc.string({ unit: 'grapheme' })),
  value: fc.option(fc.oneof(fc.uint8Array({ minLength: 1 }), fc.constant(new Uint8Array(3)))),
  timeMs: fc.nat(),
  weight: fc.constantFrom(0, 1, 60_000),
});

const offsets = (catalogue = 0) => ({
  ...Object.fromEntries(Object.keys(TOPICS).map((topic) => [topic, 0])),
  catalogue,
});

function readAll(storage, endOffset, topic = 'tracks') {
  const records = [];
  for (let offset = 0; ; offset = records.at(-1).offset + 1) {
    const batch = splitRecords(topic, storage.readLog(topic, offset, endOffset));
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
  await storage.clean(offsets());
  expect(readAll(storage, 5000).map(({ offset }) => offset)).toEqual(
    records.slice(4990).map(({ offset }) => offset),
  );
  await storage.close();
});

test('trimming drops the deletions that running readers have passed, and keeps every live key', async () => {
  const storage = new Storage(':memory:');
  const records = Array.from({ length: 3000 }, (_, offset) => {
    const value = offset % 2 === 0 ? Uint8Array.of(1) : null;
    return { topic: 'catalogue', offset, key: `fence-${offset}`, value, timeMs: 0, weight: 1 };
  });
  storage.write([{ records }]);
  await storage.clean(offsets(2900));
  expect(readAll(storage, 3000, 'catalogue').map(({ key }) => key)).toEqual(
    records.filter(({ offset, value }) => value || offset >= 2900).map(({ key }) => key),
  );
  await storage.close();
});

test.for(['events', 'assignments'])('trimming leaves %s its latest 8 MiB', async (topic) => {
  const keptBytes = 8 * 1024 * 1024;
  const storage = new Storage(':memory:');
  const record = { topic, key: null, value: new Uint8Array(keptBytes / 10), timeMs: 0, weight: 1 };
  storage.write([{ records: Array.from({ length: 15 }, (_, offset) => ({ ...record, offset })) }]);
  await storage.clean(offsets());
  expect(storage.bounds()).toContainEqual({ topic, firstOffset: 5, endOffset: 15 });
  await storage.close();
});
