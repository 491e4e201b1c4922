import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { ReadAhead } from '../../concurrency/read-ahead.ts';
import type { ThreadClient } from '../../concurrency/thread.ts';
import type { Batch } from '../../ports/log.ts';
import { splitRecords } from './joined-records.ts';
import { BATCH_LIMITS } from './log-tables.ts';
import { GATHER_STEP_MS, type Pace } from './pace.ts';
import type { Storage } from './storage.ts';
import type { StoredRecord } from './storage-writes.ts';
import type { TailReader, TopicTail } from './topic-tail.ts';

const RETRY_DELAY_MS = 1000;
const FLOOD_OVER_AFTER_MS = 100;

export interface ReaderOptions {
  tail: TopicTail;
  storage: ThreadClient<Storage>;
  logger: Logger;
  nextOffset: number;
  pace?: Pace;
  /** Resolves to the offset to read next. */
  handle(batch: Batch, signal: AbortSignal): Promise<number>;
  onAdvance?(nextOffset: number): void;
}

interface FilePage {
  records: StoredRecord[];
  /** Where the topic ended when they were read. */
  endOffset: number;
}

/** Hands one topic's records to a handler as they become durable, from memory or else from the file. */
export class TopicReader implements TailReader {
  nextOffset: number;
  /** The weight of the records that it has yet to finish. */
  pendingWeight = 0;
  readonly #options: ReaderOptions;
  readonly #stopping = new AbortController();
  readonly #waiters = new Set<{ offset: number; resolve(): void }>();
  #reading: Promise<void> | undefined;
  #gatherUntilMs = 0;
  readonly #file = new ReadAhead(async (offset: number): Promise<FilePage> => {
    const { topic, endOffset } = this.#options.tail;
    const joined = await this.#options.storage.call('readLog', topic, offset, endOffset);
    return { records: splitRecords(topic, joined), endOffset };
  });

  constructor(options: ReaderOptions) {
    this.#options = options;
    this.nextOffset = options.nextOffset;
    options.tail.readers.add(this);
  }

  notice(weight: number): void {
    this.pendingWeight += weight;
    this.#reading ??= this.#read();
  }

  /** Resolves once it has got to the offset, or `waitMs` has passed, or it is stopped. */
  async reach(offset: number, waitMs?: number): Promise<void> {
    if (this.nextOffset >= offset || waitMs === 0 || this.#stopping.signal.aborted) return;
    await new Promise<void>((resolve) => {
      const timer = waitMs === undefined ? undefined : setTimeout(() => waiter.resolve(), waitMs);
      const waiter = {
        offset,
        resolve: (): void => {
          clearTimeout(timer);
          this.#waiters.delete(waiter);
          resolve();
        },
      };
      this.#waiters.add(waiter);
    });
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    this.#options.tail.readers.delete(this);
    for (const waiter of this.#waiters) waiter.resolve();
    await this.#reading;
  }

  async #read(): Promise<void> {
    const { signal } = this.#stopping;
    // The writer that woke this reader should answer its own callers first.
    await new Promise(setImmediate);
    while (!signal.aborted && this.nextOffset < this.#options.tail.endOffset) {
      try {
        if (this.#gatherUntilMs > 0) await this.#gather();
        await this.#readBatch(signal);
      } catch (error) {
        if (signal.aborted) break;
        this.#options.logger.error({ err: error, topic: this.#options.tail.topic }, 'Reading the log failed');
        await sleep(RETRY_DELAY_MS);
      }
    }
    this.#reading = undefined;
  }

  /**
   * Under heavy load, waits for the next batch to grow. The wait ends when records stop coming, or when somebody is
   * waiting for this reader. A worker saves each vehicle once for each batch, so many small batches cost more than
   * one large one. Under a light load there is no wait.
   */
  async #gather(): Promise<void> {
    let [seenWeight, grewAtMs] = [0, 0];
    while (this.pendingWeight < BATCH_LIMITS.weight && this.#waiters.size === 0) {
      const nowMs = performance.now();
      if (this.pendingWeight > seenWeight) [seenWeight, grewAtMs] = [this.pendingWeight, nowMs];
      if (nowMs + GATHER_STEP_MS > Math.min(this.#gatherUntilMs, grewAtMs + FLOOD_OVER_AFTER_MS)) return;
      await sleep(GATHER_STEP_MS);
    }
  }

  /** Asks for the next page while this one is handled, which shortens a start on a large catalogue. */
  async #readFile(): Promise<FilePage> {
    const page = await this.#file.take(this.nextOffset);
    const offset = (page.records.at(-1)?.offset ?? page.endOffset) + 1;
    if (offset < page.endOffset && !this.#options.tail.batchFrom(offset)) this.#file.expect(offset);
    return page;
  }

  async #readBatch(signal: AbortSignal): Promise<void> {
    const { tail, handle, onAdvance, pace } = this.#options;
    const cached = tail.batchFrom(this.nextOffset);
    const { records, endOffset } = cached
      ? { records: cached, endOffset: tail.endOffset }
      : await this.#readFile();
    // There are none when all that was left has been compacted or trimmed away.
    const nextOffset = records.length > 0 ? await handle({ partition: 0, records }, signal) : endOffset;
    const weight = records.reduce((sum, record) => sum + (record.offset < nextOffset ? record.weight : 0), 0);
    this.pendingWeight -= weight;
    this.#gatherUntilMs = pace?.(weight, this.pendingWeight) ?? 0;
    this.nextOffset = nextOffset;
    if (nextOffset >= tail.endOffset) this.pendingWeight = 0;
    tail.release();
    onAdvance?.(nextOffset);
    for (const waiter of this.#waiters) if (waiter.offset <= nextOffset) waiter.resolve();
  }
}
