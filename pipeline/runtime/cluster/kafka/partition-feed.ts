import type { LogRecord } from '../../../ports/log.ts';
import { RecordReader, type StoredBatch } from './record-batch.ts';
import { Wakeup } from './wakeup.ts';

const MAX_BATCH_RECORDS = 10_000;
const FULL_BATCH_BYTES = 2 * 2 ** 20;
/** Fetching pauses when this much waits. */
const FULL_FEED_BYTES = 2 * 2 ** 20;

/** Offsets that will never be read. With no `reason`, they had been deleted. */
export interface Loss {
  fromOffset: number;
  toOffset: number;
  reason?: string;
}

/** What has been fetched of one partition and not yet handled. Records are unpacked as they are needed. */
export class PartitionFeed {
  readonly partition: number;
  /** Woken when there is more to read. */
  readonly arrivals = new Wakeup();
  /** Where the next fetch starts. */
  fetchOffset: number;
  readonly #reportLoss: (loss: Loss) => void;
  #waiting: StoredBatch[] = [];
  #waitingBytes = 0;
  #reader: RecordReader | undefined;
  #records: LogRecord[] = [];
  /** All before this is handled, or in `#records`. */
  #readOffset: number;

  constructor(partition: number, offset: number, reportLoss: (loss: Loss) => void) {
    this.partition = partition;
    this.fetchOffset = offset;
    this.#readOffset = offset;
    this.#reportLoss = reportLoss;
  }

  /** The first offset that is not handled. It passes over offsets that hold no record. */
  get offset(): number {
    return this.#records.length > 0 ? this.#records[0].offset : this.#readOffset;
  }

  get isFull(): boolean {
    return this.#waitingBytes >= FULL_FEED_BYTES;
  }

  get isDrained(): boolean {
    return this.#records.length === 0 && this.#waiting.length === 0;
  }

  add(batches: readonly StoredBatch[]): void {
    for (const batch of batches) {
      this.#waiting.push(batch);
      this.#waitingBytes += batch.bytes.length;
      this.fetchOffset = Math.max(this.fetchOffset, batch.nextOffset);
    }
    if (batches.length > 0) this.arrivals.wake();
  }

  /** The next records, which stay until `moveTo` passes them. */
  peek(): LogRecord[] {
    if (this.#records.length > 0) return this.#records;
    let bytes = 0;
    let finished = 0;
    while (
      finished < this.#waiting.length &&
      this.#records.length < MAX_BATCH_RECORDS &&
      bytes < FULL_BATCH_BYTES
    ) {
      const batch = this.#waiting[finished];
      const record = batch.isHidden ? undefined : this.#nextRecord(batch);
      if (!record) {
        this.#readOffset = Math.max(this.#readOffset, batch.nextOffset);
        this.#waitingBytes -= batch.bytes.length;
        this.#reader = undefined;
        finished++;
      } else if (record.offset >= this.#readOffset) {
        this.#records.push(record);
        this.#readOffset = record.offset + 1;
        bytes += record.value?.length ?? 0;
      }
    }
    this.#waiting.splice(0, finished);
    return this.#records;
  }

  moveTo(offset: number): void {
    if (offset < this.offset || offset > this.fetchOffset) {
      this.#waiting = [];
      this.#waitingBytes = 0;
      this.#reader = undefined;
      this.#records = [];
      this.#readOffset = offset;
      this.fetchOffset = offset;
    } else {
      this.#records =
        offset >= this.#readOffset ? [] : this.#records.filter((record) => record.offset >= offset);
      this.#readOffset = Math.max(this.#readOffset, offset);
    }
  }

  /** The partition does not hold `fetchOffset`. Only called when the feed is drained. */
  restartAt(oldestOffset: number): void {
    if (oldestOffset > this.fetchOffset)
      this.#reportLoss({ fromOffset: this.fetchOffset, toOffset: oldestOffset });
    this.moveTo(oldestOffset);
    this.arrivals.wake();
  }

  #nextRecord(batch: StoredBatch): LogRecord | undefined {
    try {
      this.#reader ??= new RecordReader(batch);
      return this.#reader.next();
    } catch (error) {
      const fromOffset = Math.max(this.#readOffset, batch.baseOffset);
      this.#reportLoss({ fromOffset, toOffset: batch.nextOffset, reason: (error as Error).message });
      return undefined;
    }
  }
}
