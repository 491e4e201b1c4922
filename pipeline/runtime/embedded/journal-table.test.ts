import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { EntriesWriter, packEntryKeys, unpackEntries, valueAt } from '../../stream/entries.ts';
import { openDatabase } from './database.ts';
import { JournalTable } from './journal-table.ts';

const change = fc.tuple(
  fc.constantFrom('a', 'b', 'c', 'd'),
  fc.constantFrom('', '', 'x', 'y', 'z'.repeat(600_000)),
);
const action = fc.oneof(fc.array(change, { minLength: 1, maxLength: 4 }), fc.constant('clean'));

test('cleaning, with commits going on, never changes what is read back', async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(action, { minLength: 10, maxLength: 25 }), async (actions) => {
      const database = openDatabase(':memory:');
      const journal = new JournalTable(database);
      const expected = new Map();
      const cleanings = [];
      for (const next of actions) {
        await new Promise(setImmediate);
        if (next === 'clean') {
          cleanings.push(journal.cleanAll());
          continue;
        }
        const writer = new EntriesWriter();
        for (const [key, value] of next) {
          writer.text(value);
          writer.end(key);
          expected.set(key, value);
        }
        journal.append('worker', packEntryKeys(writer.finish()), writer.finish().bytes);
      }
      await Promise.all(cleanings);
      await journal.cleanAll();

      const read = (await journal.read('worker', 0)).flatMap(({ packedKeys, bytes }) => {
        const entries = unpackEntries(packedKeys, bytes);
        return entries.keys.map((key, index) => [key, valueAt(entries, index).toString()]);
      });
      const live = (pairs) => new Map([...new Map(pairs)].filter(([, value]) => value !== ''));
      expect(live(read)).toEqual(live(expected));
      expect(read.length).toBeLessThanOrEqual(4);
      database.close();
    }),
    { seed: 5, numRuns: 40 },
  );
});

test('a quiet journal is cleaned after a minute, long before it is large', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  const database = openDatabase(':memory:');
  const journal = new JournalTable(database);
  const writer = new EntriesWriter();
  writer.text('value');
  writer.end('key');
  const chunkCounts = [];
  for (let second = 0; second < 300; second++) {
    journal.append('worker', packEntryKeys(writer.finish()), writer.finish().bytes);
    journal.cleanIfDue('worker');
    chunkCounts.push((await journal.read('worker', 0)).length);
    vi.setSystemTime(Date.now() + 1000);
  }
  expect(Math.max(...chunkCounts)).toBe(61);
  database.close();
});
