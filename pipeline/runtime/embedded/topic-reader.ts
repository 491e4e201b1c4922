import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Batch } from '../../ports/log.ts';
import type { Storage } from './storage.ts';
import type { ThreadClient } from './thread.ts';
import type { TailReader, TopicTail } from './topic-tail.ts';

const RETRY_DELAY_MS = 1000;

export interface ReaderOptions {
  tail: TopicTail;
  storage: ThreadClient<Storage>;
  logger: Logger;
  nextOffset: number;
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
        await this.#readBatch(signal);
      } catch (error) {
        if (signal.aborted) break;
        this.#options.logger.error({ err: error, topic: this.#options.tail.topic }, 'Reading the log failed');
        await sleep(RETRY_DELAY_MS);
      }
    }
    this.#reading = undefined;
  }

  async #readBatch(signal: AbortSignal): Promise<void> {
    const { tail, storage, handle, onAdvance } = this.#options;
    const { endOffset } = tail;
    const records =
      tail.batchFrom(this.nextOffset) ??
      (await storage.call('readLog', tail.topic, this.nextOffset, endOffset));
    // There are none when all that was left has been compacted or trimmed away.
    const nextOffset = records.length > 0 ? await handle({ partition: 0, records }, signal) : endOffset;
    for (const record of records) if (record.offset < nextOffset) this.pendingWeight -= record.weight;
    this.nextOffset = nextOffset;
    if (nextOffset >= tail.endOffset) this.pendingWeight = 0;
    tail.release();
    onAdvance?.(nextOffset);
    for (const waiter of this.#waiters) if (waiter.offset <= nextOffset) waiter.resolve();
  }
}
