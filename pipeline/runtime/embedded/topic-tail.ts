import type { Topic } from '../../../schemas/topics.ts';
import { batchLength } from './log-tables.ts';
import type { StoredRecord } from './storage-writes.ts';

const MAX_CACHED_BYTES = 32 * 1024 * 1024;
const RECORD_OVERHEAD_BYTES = 200;

export interface TailReader {
  readonly nextOffset: number;
  /** Told of each run of new records, with their total weight. */
  notice(weight: number): void;
}

/** The end of one topic: its latest records stay in memory until every reader has had them. */
export class TopicTail {
  readonly topic: Topic;
  readonly readers = new Set<TailReader>();
  endOffset: number;
  #cached: StoredRecord[] = [];
  #cachedBytes = 0;

  constructor(topic: Topic, endOffset: number) {
    this.topic = topic;
    this.endOffset = endOffset;
  }

  /** Takes records that are now durable. */
  extend(records: readonly StoredRecord[]): void {
    let weight = 0;
    for (const record of records) {
      this.#cached.push(record);
      this.#cachedBytes += sizeOf(record);
      weight += record.weight;
    }
    this.endOffset += records.length;
    this.release();
    for (const reader of this.readers) reader.notice(weight);
  }

  /** Undefined if the offset is further back than memory reaches. */
  batchFrom(offset: number): StoredRecord[] | undefined {
    const start = offset - (this.endOffset - this.#cached.length);
    return start < 0
      ? undefined
      : this.#cached.slice(start, start + batchLength(this.#cached, start, sizeOf));
  }

  /** Makes readers go to the file, whose records a scrub may change. */
  dropCache(): void {
    this.#cached = [];
    this.#cachedBytes = 0;
  }

  slowestOffset(): number {
    let offset = this.endOffset;
    for (const reader of this.readers) offset = Math.min(offset, reader.nextOffset);
    return offset;
  }

  /** Lets go of what all readers have passed, and of the oldest records past the limit. */
  release(): void {
    const neededOffset = this.slowestOffset();
    let count = 0;
    for (const record of this.#cached) {
      if (record.offset >= neededOffset && this.#cachedBytes <= MAX_CACHED_BYTES) break;
      this.#cachedBytes -= sizeOf(record);
      count++;
    }
    if (count > 0) this.#cached = this.#cached.slice(count);
  }
}

function sizeOf(record: StoredRecord): number {
  return (record.value?.length ?? 0) + RECORD_OVERHEAD_BYTES;
}
