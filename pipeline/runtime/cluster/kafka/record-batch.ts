// Kafka's record batch, format 2: https://kafka.apache.org/documentation/#recordbatch
import { crc32c } from '@node-rs/crc32';
import { LIMITS } from '../../../../schemas/limits.ts';
import type { LogRecord } from '../../../ports/log.ts';
import { decompress } from './decompress.ts';

/** Where each field of the header starts. */
const AT = {
  baseOffset: 0,
  length: 8,
  leaderEpoch: 12,
  format: 16,
  checksum: 17,
  attributes: 21,
  lastOffsetDelta: 23,
  baseTime: 27,
  maxTime: 35,
  producerId: 43,
  producerEpoch: 51,
  baseSequence: 53,
  count: 57,
  records: 61,
} as const;
const FORMAT = 2;
const CODEC_MASK = 0x07;
const BROKER_TIME_FLAG = 0x08;
const TRANSACTION_FLAG = 0x10;
const CONTROL_FLAG = 0x20;

/** The most that a record takes beside its key and value: four varints and three single bytes. */
export const RECORD_OVERHEAD_BYTES = 23;

export interface StoredBatch {
  bytes: Buffer;
  baseOffset: number;
  /** Past its last record, even if compaction has since removed that. */
  nextOffset: number;
  /** Set for transactions' markers and aborted records, which take up offsets and are not data. */
  isHidden: boolean;
}

export interface AbortedTransaction {
  producerId: number;
  firstOffset: number;
}

/** Cuts a partition's fetched bytes into batches. The last may be cut short, and is then left for the next fetch. */
export function splitBatches(fetched: Buffer, aborted: readonly AbortedTransaction[]): StoredBatch[] {
  const batches: StoredBatch[] = [];
  const upcoming = aborted.toSorted((a, b) => b.firstOffset - a.firstOffset);
  const abortingProducers = new Set<number>();
  for (let at = 0; at + AT.leaderEpoch <= fetched.length; ) {
    const end = at + AT.leaderEpoch + fetched.readUInt32BE(at + AT.length);
    if (end > fetched.length) break;
    const bytes = fetched.subarray(at, end);
    at = end;
    const baseOffset = readInt64(bytes, AT.baseOffset);
    const batch = { bytes, baseOffset, nextOffset: baseOffset + 1, isHidden: false };
    batches.push(batch);
    if (bytes[AT.format] !== FORMAT || bytes.length < AT.records) continue;
    batch.nextOffset += bytes.readInt32BE(AT.lastOffsetDelta);

    const attributes = bytes.readInt16BE(AT.attributes);
    if (!(attributes & (TRANSACTION_FLAG | CONTROL_FLAG))) continue;
    while (upcoming.length > 0 && upcoming[upcoming.length - 1].firstOffset < batch.nextOffset) {
      abortingProducers.add((upcoming.pop() as AbortedTransaction).producerId);
    }
    const producerId = readInt64(bytes, AT.producerId);
    if (attributes & CONTROL_FLAG) abortingProducers.delete(producerId);
    batch.isHidden = (attributes & CONTROL_FLAG) !== 0 || abortingProducers.has(producerId);
  }
  return batches;
}

/** Reads a batch's records one at a time, since it may hold millions. Throws, with the reason, if it cannot. */
export class RecordReader {
  readonly #bytes: Buffer;
  readonly #baseOffset: number;
  readonly #baseTimeMs: number;
  readonly #hasOwnTimes: boolean;
  #left: number;
  #at = 0;

  constructor({ bytes, baseOffset }: StoredBatch) {
    if (bytes[AT.format] !== FORMAT) throw new Error('it has a format from before Kafka 0.11');
    if (crc32c(bytes.subarray(AT.attributes)) !== bytes.readUInt32BE(AT.checksum)) {
      throw new Error('its checksum is wrong');
    }
    const attributes = bytes.readInt16BE(AT.attributes);
    const codec = attributes & CODEC_MASK;
    const records = bytes.subarray(AT.records);
    this.#left = bytes.readInt32BE(AT.count);
    this.#bytes =
      codec && this.#left > 0 ? decompress(codec, records, LIMITS.unpackedKafkaBatchBytes) : records;
    this.#baseOffset = baseOffset;
    this.#hasOwnTimes = !(attributes & BROKER_TIME_FLAG);
    this.#baseTimeMs = readInt64(bytes, this.#hasOwnTimes ? AT.baseTime : AT.maxTime);
  }

  next(): LogRecord | undefined {
    if (this.#left-- <= 0) return undefined;
    const length = this.#varint();
    const end = this.#at + length;
    this.#at++;
    const timeDeltaMs = this.#varint();
    const offset = this.#baseOffset + this.#varint();
    const keyBytes = this.#varint();
    const key = keyBytes < 0 ? null : this.#bytes.toString('utf8', this.#at, this.#at + keyBytes);
    this.#at += Math.max(0, keyBytes);
    const valueBytes = this.#varint();
    if (!(this.#at + Math.max(0, valueBytes) < end && end <= this.#bytes.length)) {
      throw new Error('a record in it is cut short');
    }
    const value = valueBytes < 0 ? null : this.#bytes.subarray(this.#at, this.#at + valueBytes);
    this.#at = end;
    return { offset, key, value, timeMs: this.#baseTimeMs + (this.#hasOwnTimes ? timeDeltaMs : 0) };
  }

  /** Zigzag, in arithmetic rather than bits: a time can need more than 32. */
  #varint(): number {
    let byte = this.#bytes[this.#at++];
    const isNegative = byte & 1;
    let magnitude = (byte & 0x7f) >> 1;
    for (let scale = 64; byte & 0x80; scale *= 128) {
      byte = this.#bytes[this.#at++];
      magnitude += (byte & 0x7f) * scale;
    }
    return isNegative ? -magnitude - 1 : magnitude;
  }
}

export interface SizedRecord {
  key: string | undefined;
  value: Uint8Array | string | null;
  /** -1 for none. */
  keyBytes: number;
  valueBytes: number;
}

/** What lets a broker recognise a batch that it already has. */
export interface ProducerStamp {
  producerId: bigint;
  producerEpoch: number;
  sequence: number;
}

export function writeBatch(records: readonly SizedRecord[], timeMs: number, stamp: ProducerStamp): Buffer {
  let capacity: number = AT.records;
  for (const { keyBytes, valueBytes } of records) capacity += keyBytes + valueBytes + RECORD_OVERHEAD_BYTES;
  const bytes = Buffer.allocUnsafe(capacity);
  let at: number = AT.records;
  for (let index = 0; index < records.length; index++) {
    const { key, value, keyBytes, valueBytes } = records[index];
    const length = 3 + varintBytes(index) + fieldBytes(keyBytes) + fieldBytes(valueBytes);
    at = writeVarint(bytes, at, length);
    // No attributes, and the batch's own time.
    bytes[at++] = 0;
    bytes[at++] = 0;
    at = writeVarint(bytes, writeVarint(bytes, at, index), keyBytes);
    if (key !== undefined) at += bytes.write(key, at);
    at = writeVarint(bytes, at, valueBytes);
    if (typeof value === 'string') bytes.write(value, at);
    else if (value) bytes.set(value, at);
    at += Math.max(0, valueBytes);
    // No headers.
    bytes[at++] = 0;
  }
  bytes.fill(0, 0, AT.records);
  bytes.writeInt32BE(at - AT.leaderEpoch, AT.length);
  bytes.writeInt32BE(-1, AT.leaderEpoch);
  bytes[AT.format] = FORMAT;
  bytes.writeInt32BE(records.length - 1, AT.lastOffsetDelta);
  bytes.writeBigInt64BE(BigInt(timeMs), AT.baseTime);
  bytes.writeBigInt64BE(BigInt(timeMs), AT.maxTime);
  bytes.writeBigInt64BE(stamp.producerId, AT.producerId);
  bytes.writeInt16BE(stamp.producerEpoch, AT.producerEpoch);
  bytes.writeInt32BE(stamp.sequence, AT.baseSequence);
  bytes.writeInt32BE(records.length, AT.count);
  bytes.writeUInt32BE(crc32c(bytes.subarray(AT.attributes, at)), AT.checksum);
  return bytes.subarray(0, at);
}

function writeVarint(bytes: Buffer, start: number, value: number): number {
  let at = start;
  let rest = (value << 1) ^ (value >> 31);
  for (; rest > 0x7f; rest >>>= 7) bytes[at++] = rest | 0x80;
  bytes[at] = rest;
  return at + 1;
}

function varintBytes(value: number): number {
  return value < 64 ? 1 : Math.ceil((33 - Math.clz32(value)) / 7);
}

function fieldBytes(length: number): number {
  return varintBytes(length) + Math.max(0, length);
}

function readInt64(bytes: Buffer, at: number): number {
  return bytes.readInt32BE(at) * 2 ** 32 + bytes.readUInt32BE(at + 4);
}
