import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RoundReader, roundRecords } from './rounds.ts';

const change = fc.tuple(fc.constantFrom('t/a', 't/b', 't/c', 't/d'), fc.option(fc.string(), { freq: 3 }));
const rounds = fc.array(fc.uniqueArray(change, { selector: ([name]) => name }), {
  minLength: 1,
  maxLength: 8,
});

function logOf(all) {
  return all
    .flatMap((changes, index) =>
      roundRecords({
        id: `r${index}`,
        number: index + 1,
        changes: changes.map(([name, value]) => ({ name, value })),
      }),
    )
    .map(({ key, value }, offset) => ({ offset, key, value: value === null ? null : Buffer.from(value) }));
}

function rebuild(records, batchSize) {
  const reader = new RoundReader(undefined);
  const pieces = [];
  for (let at = 0; at < records.length; at += batchSize)
    pieces.push(...reader.read(records.slice(at, at + batchSize)));
  const changes = [...pieces, ...reader.finish()].flatMap(({ kind, changes }) =>
    kind === 'torn' ? [] : changes,
  );
  return new Map(changes.map(({ name, value }) => [name, value && String(value)]));
}

test('the last values are read, wherever compaction ends and wherever it overtakes the reader', () => {
  fc.assert(
    fc.property(rounds, fc.nat(), fc.nat(), fc.integer({ min: 1, max: 9 }), (all, a, b, batchSize) => {
      const log = logOf(all);
      const [overtakenAt, cleanedTo] = [a % log.length, b % log.length].sort((x, y) => x - y);
      const isReplaced = ({ offset, key }) =>
        log.slice(offset + 1, cleanedTo).some((later) => later.key === key);
      const seen = log.filter((record) => record.offset < overtakenAt || !isReplaced(record));
      expect(rebuild(seen, batchSize)).toEqual(new Map(all.flat()));
    }),
    { seed: 16, numRuns: 1000 },
  );
});

test('a last round that was cut short counts for nothing', () => {
  fc.assert(
    fc.property(rounds, fc.nat(), (all, cut) => {
      const seen = logOf(all).slice(0, -1 - (cut % (all.at(-1).length + 1)));
      expect(rebuild(seen, 3)).toEqual(new Map(all.slice(0, -1).flat()));
    }),
    { seed: 16 },
  );
});
