import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Batch, LogRecord } from '../../../ports/log.ts';
import { Wakeup } from './wakeup.ts';

const MAX_BATCH_RECORDS = 10_000;
const FULL_BATCH_BYTES = 2 * 2 ** 20;
/** Fetching pauses when this much waits, counting the batch in hand. */
const FULL_BYTES = 4 * 2 ** 20;
const BYTES_PER_RECORD = 100;
const RETRY_DELAY_MS = 1000;

export interface PartitionListener {
  /** Resolves to the offset to read next. */
  handle(batch: Batch, signal: AbortSignal): Promise<number>;
  onProgress(): void;
  onFailure(error: Error): void;
}

/** Holds what has been fetched of one partition, and hands it over a batch at a time. It starts paused. */
export class PartitionReader {
  readonly partition: number;
  /** Where the next fetch starts. */
  fetchOffset: number;
  readonly #listener: PartitionListener;
  readonly #stopping = new AbortController();
  readonly #arrivals = new Wakeup();
  readonly #backoff = new Wakeup();
  readonly #ended: Promise<void>;
  #records: LogRecord[] = [];
  #bytes = 0;
  #isPaused = true;
  #handling: Promise<void> | undefined;

  /** `after` holds it back until an earlier reader of the same partition has ended. */
  constructor(partition: number, offset: number, listener: PartitionListener, after?: Promise<void>) {
    this.partition = partition;
    this.fetchOffset = offset;
    this.#listener = listener;
    this.#ended = this.#run(after);
  }

  /** All before this offset is handled. It passes over offsets that hold no record. */
  get progress(): number {
    return this.#records[0]?.offset ?? this.fetchOffset;
  }

  get isFull(): boolean {
    return this.#bytes >= FULL_BYTES;
  }

  get isDrained(): boolean {
    return this.#records.length === 0;
  }

  add(records: readonly LogRecord[], nextOffset: number): void {
    this.#records = this.#records.concat(records);
    for (const record of records) this.#bytes += sizeOf(record);
    this.fetchOffset = nextOffset;
    this.#arrivals.wake();
    if (this.isDrained) this.#listener.onProgress();
  }

  resume(): void {
    this.#isPaused = false;
    this.#arrivals.wake();
  }

  /** Resolves once the batch in hand is done. */
  async pause(): Promise<void> {
    this.#isPaused = true;
    await this.#handling;
  }

  /** Aborts the batch in hand, and resolves once its handler has ended. */
  stop(): Promise<void> {
    this.#stopping.abort();
    this.#arrivals.wake();
    this.#backoff.wake();
    return this.#ended;
  }

  async #run(after: Promise<void> | undefined): Promise<void> {
    await after;
    while (!this.#stopping.signal.aborted) {
      if (this.#isPaused || this.isDrained) await this.#arrivals.wait();
      else {
        this.#handling = this.#handleBatch();
        await this.#handling;
        // A handler that never waits must not keep heartbeats from being sent.
        if (!this.isDrained) await nextTurn();
      }
    }
  }

  async #handleBatch(): Promise<void> {
    const { signal } = this.#stopping;
    const most = Math.min(this.#records.length, MAX_BATCH_RECORDS);
    let count = 0;
    for (let bytes = 0; count < most && bytes < FULL_BATCH_BYTES; )
      bytes += this.#records[count++].value?.length ?? 0;
    try {
      const records = this.#records.slice(0, count);
      this.#moveTo(await this.#listener.handle({ partition: this.partition, records }, signal));
      this.#listener.onProgress();
    } catch (error) {
      if (signal.aborted) return;
      this.#listener.onFailure(error as Error);
      await this.#backoff.wait(RETRY_DELAY_MS);
    }
  }

  #moveTo(offset: number): void {
    const isOutside = offset < this.progress || offset > this.fetchOffset;
    const next = isOutside ? -1 : this.#records.findIndex((record) => record.offset >= offset);
    for (const record of this.#records.splice(0, next < 0 ? this.#records.length : next))
      this.#bytes -= sizeOf(record);
    if (isOutside) this.fetchOffset = offset;
  }
}

function sizeOf({ key, value }: LogRecord): number {
  return BYTES_PER_RECORD + (key?.length ?? 0) + (value?.length ?? 0);
}
