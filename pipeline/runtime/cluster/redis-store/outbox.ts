import type { Topic } from '../../../../schemas/topics.ts';
import type { OutgoingRecord } from '../../../ports/log.ts';

const LENGTH_BYTES = 4;
const NO_VALUE = -1;

type Envelope = [topic: Topic, partition: number | null, key: string | null, valueBytes: number];

/** The length of the envelopes, the envelopes as JSON, and then the values end to end. */
export function packOutbox(records: readonly OutgoingRecord[]): Buffer {
  const values: Uint8Array[] = [];
  const envelopes = records.map(({ topic, partition, key, value }): Envelope => {
    const bytes = typeof value === 'string' ? Buffer.from(value) : value;
    if (bytes) values.push(bytes);
    return [topic, partition ?? null, key ?? null, bytes?.length ?? NO_VALUE];
  });
  const header = Buffer.from(JSON.stringify(envelopes));
  const length = Buffer.allocUnsafe(LENGTH_BYTES);
  length.writeUInt32LE(header.length);
  return Buffer.concat([length, header, ...values]);
}

export function unpackOutbox(outbox: Buffer): OutgoingRecord[] {
  let at = LENGTH_BYTES + outbox.readUInt32LE();
  const envelopes = outbox.subarray(LENGTH_BYTES, at);
  return (JSON.parse(envelopes.toString()) as Envelope[]).map(([topic, partition, key, valueBytes]) => {
    const value = valueBytes === NO_VALUE ? null : outbox.subarray(at, at + valueBytes);
    at += value?.length ?? 0;
    return { topic, partition: partition ?? undefined, key: key ?? undefined, value };
  });
}
