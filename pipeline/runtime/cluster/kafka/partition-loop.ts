import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Batch } from '../../../ports/log.ts';
import type { Brokers } from './brokers.ts';
import type { Fetcher } from './fetcher.ts';
import { type Loss, PartitionFeed } from './partition-feed.ts';
import { Wakeup } from './wakeup.ts';

const RETRY_DELAY_MS = 1000;

/** What the loops of one subscription or follower have in common. */
export interface Reading {
  readonly brokers: Brokers;
  readonly topic: string;
  readonly fetcher: Fetcher;
  /** Resolves to the offset to read next. */
  handle(batch: Batch, signal: AbortSignal): Promise<number>;
  onProgress(): void;
  onLoss(partition: number, loss: Loss): void;
}

/** Hands one partition's records to a handler, a batch at a time. It starts paused. */
export class PartitionLoop {
  readonly feed: PartitionFeed;
  /** All before this offset is handled. */
  progress: number;
  readonly #reading: Reading;
  readonly #stopping = new AbortController();
  readonly #backoff = new Wakeup();
  readonly #ended: Promise<void>;
  #isPaused = true;
  #handling: Promise<void> | undefined;

  /** `after` holds it back until an earlier loop on the same partition has ended. */
  constructor(reading: Reading, partition: number, offset: number, after?: Promise<void>) {
    this.#reading = reading;
    this.progress = offset;
    this.feed = new PartitionFeed(partition, offset, (loss) => this.#reportLoss(loss));
    this.#ended = this.#run(after);
  }

  resume(): void {
    this.#isPaused = false;
    this.feed.arrivals.wake();
  }

  /** Resolves once the batch in hand is done. */
  async pause(): Promise<void> {
    this.#isPaused = true;
    await this.#handling;
  }

  /** Aborts the batch in hand, and resolves once its handler has ended. */
  stop(): Promise<void> {
    this.#stopping.abort();
    this.#reading.fetcher.remove(this.feed);
    this.feed.arrivals.wake();
    this.#backoff.wake();
    return this.#ended;
  }

  async #run(after: Promise<void> | undefined): Promise<void> {
    await after;
    while (!this.#stopping.signal.aborted) {
      const records = this.#isPaused ? [] : this.feed.peek();
      this.#reading.fetcher.fill();
      if (records.length > 0) {
        this.#handling = this.#handle({ partition: this.feed.partition, records: records.slice() });
        await this.#handling;
        // A handler that never waits must not keep heartbeats from being sent.
        if (!this.feed.isDrained) await nextTurn();
      } else {
        const arrival = this.feed.arrivals.wait();
        this.#noteProgress();
        await arrival;
      }
    }
  }

  async #handle(batch: Batch): Promise<void> {
    const { signal } = this.#stopping;
    try {
      this.feed.moveTo(await this.#reading.handle(batch, signal));
      this.#noteProgress();
    } catch (error) {
      if (signal.aborted) return;
      this.#reading.brokers.warn(
        new Error(`A batch of ${this.#reading.topic} failed: ${(error as Error).message}`),
      );
      await this.#backoff.wait(RETRY_DELAY_MS);
    }
  }

  #noteProgress(): void {
    if (this.progress === this.feed.offset) return;
    this.progress = this.feed.offset;
    this.#reading.onProgress();
  }

  #reportLoss(loss: Loss): void {
    const { brokers, topic } = this.#reading;
    if (loss.reason) {
      brokers.logger.error(
        `Skipped offsets ${loss.fromOffset} to ${loss.toOffset - 1} of ${topic}, partition ${this.feed.partition}: ` +
          `the batch cannot be read (${loss.reason}).`,
      );
    }
    this.#reading.onLoss(this.feed.partition, loss);
  }
}
