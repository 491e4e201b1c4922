import { createRequire } from 'node:module';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { CAPTURED_BATCHES, CAPTURED_RECORDS } from '../../../../test/cluster/captured-batches.ts';
import { decompress } from './decompress.ts';
import { Decoder } from './protocol.ts';
import { RecordReader, splitBatches, writeBatch } from './record-batch.ts';

const decodeWithKafkajs = createRequire(import.meta.url)('kafkajs/src/protocol/recordBatch/v0/decoder');
const STAMP = { producerId: 7n, producerEpoch: 0, sequence: 0 };
const RECORDS_START = 61;

function read(bytes) {
  const reader = new RecordReader(splitBatches(bytes, [])[0]);
  const records = [];
  for (let record = reader.next(); record; record = reader.next()) records.push(record);
  return records;
}

describe.each(CAPTURED_BATCHES)('$codec from $client', ({ bytes }) => {
  it('is read', () => {
    expect(read(bytes).map(({ key, value }) => ({ key, text: String(value) }))).toEqual(CAPTURED_RECORDS);
  });

  it('is refused one byte past the limit', () => {
    const unpack = (limitBytes) => decompress(bytes[22] & 7, bytes.subarray(RECORDS_START), limitBytes);
    const { length } = unpack(2 ** 20);
    expect(unpack(length)).toHaveLength(length);
    expect(() => unpack(length - 1)).toThrow(String(length - 1));
  });

  it('is refused with a bit flipped', () => {
    const damaged = Buffer.from(bytes);
    damaged[100] ^= 1;
    expect(() => read(damaged)).toThrow('checksum');
  });
});

it('writes what it and kafkajs both read back', async () => {
  const text = fc.oneof(
    fc.string({ unit: 'grapheme' }),
    fc.constantFrom(63, 64, 8191, 8192).map((length) => 'x'.repeat(length)),
  );
  const record = fc.record({ key: fc.option(text, { nil: undefined }), value: fc.option(text) });
  const sizeOf = (field) => (field == null ? -1 : Buffer.byteLength(field));
  const plain = ({ offset, key, value }) => [Number(offset), key?.toString(), value?.toString() ?? null];
  const roundTrips = fc.asyncProperty(
    fc.array(record, { minLength: 1, maxLength: 80, size: 'max' }),
    async (records) => {
      const sized = records.map(({ key, value }) => ({
        key,
        value,
        keyBytes: sizeOf(key),
        valueBytes: sizeOf(value),
      }));
      const bytes = writeBatch(sized, 1_800_000_000_000, STAMP);
      const expected = records.map(({ key, value }, offset) => [offset, key, value]);
      expect(read(bytes).map(plain)).toEqual(expected);
      expect((await decodeWithKafkajs(new Decoder(bytes))).records.map(plain)).toEqual(expected);
    },
  );
  await fc.assert(roundTrips, { seed: 1, numRuns: 50 });
});

it('leaves a batch that the fetch cut short', () => {
  const { bytes } = CAPTURED_BATCHES[0];
  for (const cut of [0, 5, 12, 70, bytes.length - 1]) {
    expect(splitBatches(Buffer.concat([bytes, bytes.subarray(0, cut)]), [])).toHaveLength(1);
  }
});
