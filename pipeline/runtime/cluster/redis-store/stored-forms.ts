import type { Topic } from '../../../../schemas/topics.ts';
import type { OutgoingRecord } from '../../../ports/log.ts';
import { type Entries, packEntryKeys, unpackEntries } from '../../../stream/entries.ts';

const LENGTH_BYTES = 4;
const NO_VALUE = -1;

export function packChunk(entries: Entries): Buffer {
  return join(packEntryKeys(entries), [entries.bytes]);
}

export function unpackChunk(chunk: Buffer): Entries {
  const [keys, bytes] = split(chunk);
  return unpackEntries(keys, bytes);
}

type Envelope = [topic: Topic, partition: number | null, key: string | null, valueBytes: number];

export function packOutbox(records: readonly OutgoingRecord[]): Buffer {
  const values: Uint8Array[] = [];
  const envelopes = records.map(({ topic, partition, key, value }): Envelope => {
    const bytes = typeof value === 'string' ? Buffer.from(value) : value;
    if (bytes) values.push(bytes);
    return [topic, partition ?? null, key ?? null, bytes?.length ?? NO_VALUE];
  });
  return join(Buffer.from(JSON.stringify(envelopes)), values);
}

export function unpackOutbox(outbox: Buffer): OutgoingRecord[] {
  const [envelopes, values] = split(outbox);
  let at = 0;
  return (JSON.parse(envelopes.toString()) as Envelope[]).map(([topic, partition, key, valueBytes]) => {
    const value = valueBytes === NO_VALUE ? null : values.subarray(at, at + valueBytes);
    at += value?.length ?? 0;
    return { topic, partition: partition ?? undefined, key: key ?? undefined, value };
  });
}

function join(header: Uint8Array, bodies: readonly Uint8Array[]): Buffer {
  const length = Buffer.allocUnsafe(LENGTH_BYTES);
  length.writeUInt32LE(header.length);
  return Buffer.concat([length, header, ...bodies]);
}

function split(joined: Buffer): [header: Buffer, body: Buffer] {
  const end = LENGTH_BYTES + joined.readUInt32LE();
  return [joined.subarray(LENGTH_BYTES, end), joined.subarray(end)];
}
