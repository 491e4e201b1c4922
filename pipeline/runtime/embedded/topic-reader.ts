import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Batch } from '../../ports/log.ts';
import type { Ration } from '../ration.ts';
import { BATCH_LIMITS } from './log-tables.ts';
import type { Storage } from './storage.ts';
import type { StoredRecord } from './storage-writes.ts';
import type { ThreadClient } from './thread.ts';
import type { TailReader, TopicTail } from './topic-tail.ts';

const RETRY_DELAY_MS = 1000;
/** Batches grow while positions come quicker than one in this time, and shrink otherwise. */
const GATHER_MS_PER_POSITION = 0.01;
const GATHER_STEP_MS = 3;
const FLOOD_OVER_AFTER_MS = 100;

export interface ReaderOptions {
  tail: TopicTail;
  storage: ThreadClient<Storage>;
  logger: Logger;
  nextOffset: number;
  /** Set when a large batch costs much less for each record than a small one. */
  gathers?: boolean;
  ration?: Ration;
  /** Resolves to the offset to read next. */
  handle(batch: Batch, signal: AbortSignal): Promise<number>;
  onAdvance?(nextOffset: number): void;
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
  #ahead: { offset: number; records: Promise<StoredRecord[]> } | undefined;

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
    // Lets the writer that woke it answer its callers first.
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
   * Under a flood, lets a batch build up, for as long as more keeps coming and nobody waits for it. A worker saves each
   * vehicle once for a batch, and would otherwise spend the time that it gains on ever smaller ones. A light load
   * never waits.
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

  /** Has the thread read the next batch while this one is handled, which shortens a start on a large catalogue. */
  async #readFile(endOffset: number): Promise<StoredRecord[]> {
    const { tail, storage } = this.#options;
    const read = (offset: number): Promise<StoredRecord[]> =>
      storage.call('readLog', tail.topic, offset, endOffset);
    const ahead = this.#ahead?.offset === this.nextOffset ? await this.#ahead.records : [];
    const records = ahead.length > 0 ? ahead : await read(this.nextOffset);
    const offset = (records.at(-1)?.offset ?? endOffset) + 1;
    const isMore = offset < endOffset && !tail.batchFrom(offset);
    this.#ahead = isMore ? { offset, records: read(offset).catch(() => []) } : undefined;
    return records;
  }

  async #readBatch(signal: AbortSignal): Promise<void> {
    const { tail, handle, onAdvance, ration } = this.#options;
    const { endOffset } = tail;
    if (ration) this.#gatherUntilMs = ration.take();
    const records = tail.batchFrom(this.nextOffset) ?? (await this.#readFile(endOffset));
    // There are none when all that was left has been compacted or trimmed away.
    const nextOffset = records.length > 0 ? await handle({ partition: 0, records }, signal) : endOffset;
    const weight = records.reduce((sum, record) => sum + (record.offset < nextOffset ? record.weight : 0), 0);
    this.pendingWeight -= weight;
    if (this.#options.gathers) {
      // More came while it worked, so a step's wait will spread the fixed cost of a batch over more records.
      const leastMs = this.pendingWeight > 0 ? GATHER_STEP_MS + 1 : 0;
      this.#gatherUntilMs = performance.now() + Math.max(leastMs, weight * GATHER_MS_PER_POSITION);
    }
    this.nextOffset = nextOffset;
    if (nextOffset >= tail.endOffset) this.pendingWeight = 0;
    tail.release();
    onAdvance?.(nextOffset);
    for (const waiter of this.#waiters) if (waiter.offset <= nextOffset) waiter.resolve();
  }
}
