import { setImmediate as nextTurn } from 'node:timers/promises';
import { Wakeup } from '../../../concurrency/wakeup.ts';
import type { Batch, LogRecord } from '../../../ports/log.ts';
import type { ReadMark } from '../../../stream/read-mark.ts';

const MAX_BATCH_RECORDS = 10_000;
const FULL_BATCH_BYTES = 2 * 2 ** 20;
/** Fetching pauses when there are more batches than this, counting the one in hand. */
const MAX_WAITING_BATCHES = 2;
const RETRY_DELAY_MS = 1000;
/** No broker restarts in less. */
const SURE_FOR_MS = 2000;

export interface PartitionListener {
  /** Resolves to the offset to read next. */
  handle(batch: Batch, signal: AbortSignal): Promise<number>;
  onProgress(): void;
  onFailure(error: Error): void;
}

interface WaitingBatch {
  records: LogRecord[];
  bytes: number;
}

/** Holds what has been fetched of one partition, and hands it over a batch at a time. It starts paused. */
export class PartitionReader {
  readonly partition: number;
  /** Where the next fetch starts. */
  fetchOffset: number;
  /** Stands for all that has been fetched. */
  mark: ReadMark | undefined;
  /** When the partition was last known to hold what has been fetched. */
  checkedAtMs = 0;
  readonly #listener: PartitionListener;
  readonly #stopping = new AbortController();
  readonly #arrivals = new Wakeup();
  readonly #backoff = new Wakeup();
  readonly #ended: Promise<void>;
  /** The first is in hand while a handler runs. None is empty. */
  #batches: WaitingBatch[] = [];
  /** The last batch, while it may still grow. */
  #open: WaitingBatch | undefined;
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
    return this.#batches[0]?.records[0].offset ?? this.fetchOffset;
  }

  /** False if the partition may have lost its end since it was last fetched. */
  get isSure(): boolean {
    return this.fetchOffset === 0 || Date.now() - this.checkedAtMs < SURE_FOR_MS;
  }

  get isFull(): boolean {
    return this.#batches.length > MAX_WAITING_BATCHES;
  }

  get isDrained(): boolean {
    return this.#batches.length === 0;
  }

  add(records: readonly LogRecord[], nextOffset: number): void {
    this.#queue(records);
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
    if (this.#batches.length === 1) this.#open = undefined;
    try {
      const records = this.#batches[0].records.slice();
      this.#moveTo(await this.#listener.handle({ partition: this.partition, records }, signal));
      this.#listener.onProgress();
    } catch (error) {
      if (signal.aborted) return;
      this.#listener.onFailure(error as Error);
      await this.#backoff.wait(RETRY_DELAY_MS);
    }
  }

  #moveTo(offset: number): void {
    if (offset < this.progress || offset > this.fetchOffset) {
      this.#batches = [];
      this.fetchOffset = offset;
      this.mark = undefined;
      this.checkedAtMs = 0;
    }
    // What is left of a batch is joined by what came meanwhile, so that its handler can look ahead.
    const waiting = this.#batches.splice(0);
    this.#open = undefined;
    for (const { records } of waiting) this.#queue(records.filter((record) => record.offset >= offset));
  }

  #queue(records: readonly LogRecord[]): void {
    for (const record of records) {
      if (
        !this.#open ||
        this.#open.records.length === MAX_BATCH_RECORDS ||
        this.#open.bytes >= FULL_BATCH_BYTES
      ) {
        this.#open = { records: [], bytes: 0 };
        this.#batches.push(this.#open);
      }
      this.#open.records.push(record);
      this.#open.bytes += record.value?.length ?? 0;
    }
  }
}
