import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { RateLimiter } from '../../../concurrency/rate-limiter.ts';
import type { LostEnd, Subscription } from '../../../ports/log.ts';
import { isAfterMark, markAfter, type ReadMark } from '../../../stream/read-mark.ts';
import type { Brokers } from './brokers.ts';
import { describeFault, rootCause } from './client.ts';
import { committedRecords, type FetchedPartition } from './committed-records.ts';
import { Fetcher, isOutOfRange } from './fetcher.ts';
import { findCut, writingOf } from './lost-end.ts';
import { type PartitionListener, PartitionReader } from './partition-reader.ts';
import { PartJoiner } from './record-parts.ts';

/** A broker answers as soon as any partition in the request has a record, so this delays only a seek. */
const IDLE_WAIT_MS = 500;
/** Used while a partition is left out, so that it does not wait long for its turn behind idle ones. */
const BRIEF_WAIT_MS = 20;
const RETRY_DELAY_MS = 200;
const LEADER_CHECK_MS = 1000;
/** An answer this large shows a backlog, which is read with no rate limit. */
const BACKLOG_BYTES = 512 * 1024;

export interface Reading extends Pick<Subscription, 'handle' | 'reportGap' | 'canWait'> {
  onProgress(): void;
  /** Called before the new records at those offsets are handled. */
  onLoss?(loss: LostEnd): void;
}

/**
 * Reads some partitions of a topic, with one fetch out to each leader while handlers run. A kafkajs consumer cannot do
 * this: it fetches only in a group, and a slow handler holds up its heartbeats and its other partitions.
 *
 * Whenever a partition may have lost its end, the fetch starts one record early, to see that it is still the one that was read.
 */
export class TopicReader {
  readonly partitions = new Map<number, PartitionReader>();
  /** Why the latest fetch failed. */
  fault: string | undefined;
  readonly #brokers: Brokers;
  readonly #topic: string;
  readonly #reading: Reading;
  readonly #fetcher: Fetcher;
  readonly #rateLimiter = new RateLimiter();
  readonly #joiners = new WeakMap<PartitionReader, PartJoiner>();
  readonly #resting = new Set<PartitionReader>();
  readonly #busyLeaders = new Set<number>();
  /** A fetch to a dead leader may hang, and its partitions must go on at their new one. */
  readonly #timer = setInterval(() => this.#fill(), LEADER_CHECK_MS).unref();
  #isClosed = false;

  constructor(brokers: Brokers, topic: string, reading: Reading) {
    this.#brokers = brokers;
    this.#topic = topic;
    this.#reading = reading;
    this.#fetcher = new Fetcher(brokers, topic);
  }

  get isThrottled(): boolean {
    return this.#fetcher.isThrottled;
  }

  /** The partition is fetched and handled from the next call of `resume`. */
  add(partition: number, offset: number, mark?: ReadMark, after?: Promise<void>): void {
    const listener: PartitionListener = {
      handle: (batch, signal) => this.#reading.handle(batch, signal),
      onProgress: () => {
        this.#reading.onProgress();
        this.#fill();
      },
      onFailure: ({ message }) => this.#brokers.warn(`A batch of ${this.#topic} failed: ${message}`),
    };
    const reader = new PartitionReader(partition, offset, listener, after);
    reader.mark = mark;
    this.partitions.set(partition, reader);
    if (this.#brokers.ownTopics.has(this.#topic))
      this.#joiners.set(reader, new PartJoiner((at) => this.#fetcher.fetchOne(partition, at)));
  }

  resume(): void {
    if (this.#isClosed) return;
    for (const reader of this.partitions.values()) reader.resume();
    this.#fill();
  }

  /** Aborts the batches in hand, and resolves once their handlers have ended. */
  async close(): Promise<void> {
    this.#isClosed = true;
    clearInterval(this.#timer);
    this.#fetcher.close();
    await Promise.all([...this.partitions.values()].map((reader) => reader.stop()));
  }

  #fill(): void {
    if (this.#isClosed) return;
    const byLeader = new Map<number, PartitionReader[]>();
    let waitMs = IDLE_WAIT_MS;
    for (const reader of this.partitions.values()) {
      const leader = this.#brokers.leaderOf(this.#topic, reader.partition);
      if (reader.isFull || this.#resting.has(reader)) waitMs = BRIEF_WAIT_MS;
      else if (!this.#busyLeaders.has(leader))
        byLeader.set(leader, [...(byLeader.get(leader) ?? []), reader]);
    }
    for (const [leader, readers] of byLeader) void this.#fetch(leader, readers, waitMs);
  }

  async #fetch(leader: number, readers: readonly PartitionReader[], waitMs: number): Promise<void> {
    const asked = readers.map((reader) => ({ reader, offset: reader.fetchOffset, isSure: reader.isSure }));
    const offsets = asked.map(
      ({ reader, offset, isSure }) => [reader.partition, isSure ? offset : offset - 1] as const,
    );
    this.#busyLeaders.add(leader);
    try {
      let bytes = 0;
      for (const fetched of await this.#fetcher.fetch(leader, offsets, waitMs)) {
        const { reader, offset, isSure } =
          asked[offsets.findIndex(([partition]) => partition === fetched.partition)];
        if (!this.#isAt(reader, offset) || !this.#followsOn(reader, fetched, isSure)) continue;
        await this.#joiners.get(reader)?.join(fetched.messages, reader.fetchOffset);
        if (!this.#isAt(reader, offset)) continue;
        // A reader that is in doubt may be waited for, and so reports even an empty answer.
        if (fetched.messages.length > 0 || !reader.isSure) bytes += this.#deliver(reader, fetched);
        reader.checkedAtMs = Date.now();
      }
      this.fault = undefined;
      if (bytes > 0 && bytes < BACKLOG_BYTES) {
        const delayMs = this.#rateLimiter.take() - performance.now();
        if (delayMs > 0) await sleep(delayMs);
      }
    } catch (error) {
      if (!this.#isClosed) await this.#noteFailure(readers, error);
    }
    // Handlers go first, so that the next fetch sees which partitions they have emptied or moved.
    await nextTurn();
    this.#busyLeaders.delete(leader);
    this.#fill();
  }

  /** A partition that has been moved or given up meanwhile has no use for an answer. */
  #isAt(reader: PartitionReader, offset: number): boolean {
    return this.partitions.get(reader.partition) === reader && reader.fetchOffset === offset;
  }

  /** Whether the answer goes on from the records that were read. If that is in doubt, it starts to find out. */
  #followsOn(reader: PartitionReader, fetched: FetchedPartition, wasSure: boolean): boolean {
    const { mark, fetchOffset } = reader;
    const [first] = fetched.messages;
    if (!first) return wasSure || Number(fetched.lastStableOffset) < fetchOffset;
    if (!mark || fetchOffset === 0) return true;
    const last = fetched.messages.find(({ offset }) => Number(offset) >= fetchOffset - 1);
    if (last && Number(last.offset) < fetchOffset && isAfterMark(writingOf(last), mark)) {
      void this.#findPlace(reader);
      return false;
    }
    const hasNewLeader = wasSure && writingOf(first).epoch > mark.epoch;
    if (hasNewLeader) reader.checkedAtMs = 0;
    return !hasNewLeader;
  }

  /** Returns how many bytes count towards the rate limit. */
  #deliver(reader: PartitionReader, fetched: FetchedPartition): number {
    const { partition, fetchOffset } = reader;
    if (fetched.messages.length > 0) reader.mark = markAfter(fetched.messages.map(writingOf), reader.mark);
    for (const { unreadable, offset } of fetched.messages) {
      if (!unreadable || Number(offset) < fetchOffset) continue;
      const fromOffset = Math.max(unreadable.fromOffset, fetchOffset);
      this.#brokers.logger.error(
        `Skipped offsets ${fromOffset} to ${offset} of ${this.#topic}, partition ${partition}: ` +
          `the batch cannot be read (${unreadable.reason}).`,
      );
      this.#reading.reportGap(partition, fromOffset, Number(offset) + 1);
    }
    const records = committedRecords(fetched, fetchOffset);
    reader.add(records, Math.max(fetchOffset, Number(fetched.messages.at(-1)?.offset ?? -1) + 1));
    return this.#reading.canWait ? records.reduce((sum, { value }) => sum + (value?.length ?? 0), 0) : 0;
  }

  async #noteFailure(readers: readonly PartitionReader[], error: unknown): Promise<void> {
    const { type, message, partition } = rootCause(error);
    if (isOutOfRange(error)) {
      for (const reader of readers) if (reader.partition === partition) void this.#findPlace(reader);
      return;
    }
    for (const reader of readers) reader.checkedAtMs = 0;
    this.fault = type ? `Kafka topic ${this.#topic}: ${message}` : describeFault(error);
    this.#brokers.warn(this.fault);
    await sleep(RETRY_DELAY_MS);
  }

  /** The partition does not hold the record that was read last. It is left out of fetches while that is mended. */
  async #findPlace(reader: PartitionReader): Promise<void> {
    const { partition, fetchOffset, mark } = reader;
    const edge = async (which: 'start' | 'end'): Promise<number> =>
      (await this.#brokers.edgeOffsets(this.#topic, which, [partition]))[partition];
    const fetchOne = this.#fetcher.fetchOne.bind(this.#fetcher, partition);
    this.#resting.add(reader);
    reader.checkedAtMs = 0;
    try {
      // What has been fetched is handled first, even if Kafka no longer has it.
      while (!reader.isDrained && this.#isAt(reader, fetchOffset) && !this.#isClosed)
        await sleep(RETRY_DELAY_MS);
      const [oldest, end] = await Promise.all([edge('start'), edge('end')]);
      let place = Math.max(oldest, fetchOffset);
      if (oldest < fetchOffset && mark)
        place = await findCut(oldest, Math.min(end, fetchOffset), mark, fetchOne);
      else if (end < fetchOffset) place = oldest;
      if (this.#isAt(reader, fetchOffset)) this.#moveTo(reader, place, oldest);
    } catch (error) {
      this.#brokers.warn((error as Error).message);
      await sleep(RETRY_DELAY_MS);
    }
    this.#resting.delete(reader);
    this.#fill();
  }

  #moveTo(reader: PartitionReader, offset: number, oldest: number): void {
    const { partition, fetchOffset } = reader;
    if (offset > fetchOffset) this.#reading.reportGap(partition, fetchOffset, offset);
    if (offset < fetchOffset)
      this.#reading.onLoss?.({ partition, fromOffset: offset, toOffset: fetchOffset });
    // No record is left to check against.
    if (offset === oldest) reader.mark = undefined;
    reader.checkedAtMs = Date.now();
    reader.add([], offset);
  }
}
