import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { RateLimiter } from '../../../concurrency/rate-limiter.ts';
import type { Subscription } from '../../../ports/log.ts';
import { type Brokers, NO_LEADER } from './brokers.ts';
import { Client, describeFault, rootCause } from './client.ts';
import { committedRecords, type FetchedPartition } from './committed-records.ts';
import { type PartitionListener, PartitionReader } from './partition-reader.ts';
import { TimeoutError, within } from './wakeup.ts';

/** A broker answers as soon as any partition in the request has a record, so this delays only a seek. */
const IDLE_WAIT_MS = 500;
/** Used while a partition is left out, so that it does not wait long for its turn behind idle ones. */
const BRIEF_WAIT_MS = 20;
const FETCH_TIMEOUT_MS = 30_000;
const RETRY_DELAY_MS = 200;
// A broker sends the first batch of an answer whole, however far past these it goes.
const MAX_PARTITION_BYTES = 2 ** 20;
const MAX_ANSWER_BYTES = 16 * 2 ** 20;
/** An answer this large shows a backlog, which is read with no rate limit. */
const BACKLOG_BYTES = 512 * 1024;

export type Reading = Pick<Subscription, 'handle' | 'reportGap' | 'canWait'> & { onProgress(): void };

/**
 * Reads some partitions of a topic, with one fetch out to each leader while handlers run. A kafkajs consumer cannot do
 * this: it fetches only in a group, and a slow handler holds up its heartbeats and its other partitions.
 */
export class TopicReader {
  readonly partitions = new Map<number, PartitionReader>();
  /** Why the latest fetch failed. */
  fault: string | undefined;
  readonly #brokers: Brokers;
  readonly #topic: string;
  readonly #reading: Reading;
  readonly #rateLimiter = new RateLimiter();
  readonly #resting = new Set<PartitionReader>();
  readonly #busyLeaders = new Set<number>();
  #client: Client;
  #isClosed = false;

  constructor(brokers: Brokers, topic: string, reading: Reading) {
    this.#brokers = brokers;
    this.#topic = topic;
    this.#reading = reading;
    this.#client = new Client(brokers.settings);
  }

  /** The partition is fetched and handled from the next call of `resume`. */
  add(partition: number, offset: number, after?: Promise<void>): void {
    const listener: PartitionListener = {
      handle: (batch, signal) => this.#reading.handle(batch, signal),
      onProgress: () => {
        this.#reading.onProgress();
        this.#fill();
      },
      onFailure: ({ message }) => this.#brokers.warn(`A batch of ${this.#topic} failed: ${message}`),
    };
    this.partitions.set(partition, new PartitionReader(partition, offset, listener, after));
  }

  resume(): void {
    if (this.#isClosed) return;
    for (const reader of this.partitions.values()) reader.resume();
    this.#fill();
  }

  /** Aborts the batches in hand, and resolves once their handlers have ended. */
  async close(): Promise<void> {
    this.#isClosed = true;
    this.#client.close();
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
    const client = this.#client;
    const offsets = new Map(readers.map((reader) => [reader, reader.fetchOffset]));
    this.#busyLeaders.add(leader);
    try {
      if (leader === NO_LEADER) throw this.#brokers.whyLeaderless(this.#topic, readers[0].partition);
      let bytes = 0;
      for (const fetched of await within(FETCH_TIMEOUT_MS, this.#request(client, leader, offsets, waitMs))) {
        const reader = this.partitions.get(fetched.partition);
        // A partition that has been moved or given up meanwhile has no use for the answer.
        if (reader && reader.fetchOffset === offsets.get(reader)) bytes += this.#deliver(reader, fetched);
      }
      this.fault = undefined;
      if (bytes > 0 && bytes < BACKLOG_BYTES) {
        const delayMs = this.#rateLimiter.take() - performance.now();
        if (delayMs > 0) await sleep(delayMs);
      }
    } catch (error) {
      if (!this.#isClosed) await this.#recover(client, readers, error);
    }
    // Handlers go first, so that the next fetch sees which partitions they have emptied or moved.
    await nextTurn();
    this.#busyLeaders.delete(leader);
    this.#fill();
  }

  async #request(
    client: Client,
    leader: number,
    offsets: ReadonlyMap<PartitionReader, number>,
    maxWaitTime: number,
  ): Promise<FetchedPartition[]> {
    const cluster = await client.connectCluster();
    await cluster.addTargetTopic(this.#topic);
    const broker = await cluster.findBroker({ nodeId: String(leader) });
    const partitions = [...offsets].map(([{ partition }, offset]) => ({
      partition,
      fetchOffset: String(offset),
      maxBytes: MAX_PARTITION_BYTES,
    }));
    // kafkajs asks for committed records by default.
    const { responses } = await broker.fetch({
      maxWaitTime,
      maxBytes: MAX_ANSWER_BYTES,
      topics: [{ topic: this.#topic, partitions }],
    });
    return responses[0]?.partitions ?? [];
  }

  /** Returns how many bytes count towards the rate limit. */
  #deliver(reader: PartitionReader, fetched: FetchedPartition): number {
    const { partition, fetchOffset } = reader;
    const nextOffset = Number(fetched.messages.at(-1)?.offset ?? -1) + 1;
    if (nextOffset <= fetchOffset) return 0;
    for (const { unreadable, offset } of fetched.messages) {
      if (!unreadable) continue;
      const fromOffset = Math.max(unreadable.fromOffset, fetchOffset);
      this.#brokers.logger.error(
        `Skipped offsets ${fromOffset} to ${offset} of ${this.#topic}, partition ${partition}: ` +
          `the batch cannot be read (${unreadable.reason}).`,
      );
      this.#reading.reportGap(partition, fromOffset, Number(offset) + 1);
    }
    const records = committedRecords(fetched, fetchOffset);
    reader.add(records, nextOffset);
    return this.#reading.canWait ? records.reduce((sum, { value }) => sum + (value?.length ?? 0), 0) : 0;
  }

  async #recover(client: Client, readers: readonly PartitionReader[], error: unknown): Promise<void> {
    const { type, message, partition } = rootCause(error);
    if (type === 'OFFSET_OUT_OF_RANGE') {
      for (const reader of readers) if (reader.partition === partition) void this.#restartAtOldest(reader);
      return;
    }
    this.fault = type ? `Kafka topic ${this.#topic}: ${message}` : describeFault(error);
    this.#brokers.warn(this.fault);
    // A broker may have a new address. The client is kept if it can still learn that, since other fetches use it.
    const refreshed = client.connectCluster().then((cluster) => cluster.refreshMetadata());
    const [own] = await Promise.allSettled([
      within(FETCH_TIMEOUT_MS, refreshed),
      this.#brokers.refreshQuietly(),
      sleep(RETRY_DELAY_MS),
    ]);
    const isBroken = own.status === 'rejected' || error instanceof TimeoutError;
    if (!isBroken || client !== this.#client || this.#isClosed) return;
    client.close();
    this.#client = new Client(this.#brokers.settings);
  }

  /** The partition does not hold the offset that was asked for. It is left out of fetches while that is mended. */
  async #restartAtOldest(reader: PartitionReader): Promise<void> {
    const { partition, fetchOffset } = reader;
    const edge = async (which: 'start' | 'end'): Promise<number> =>
      (await this.#brokers.edgeOffsets(this.#topic, which, [partition]))[partition];
    this.#resting.add(reader);
    try {
      const [oldest, end] = await Promise.all([edge('start'), edge('end')]);
      const isUnmoved = this.partitions.get(partition) === reader && reader.fetchOffset === fetchOffset;
      if (isUnmoved && reader.isDrained && (fetchOffset < oldest || fetchOffset > end)) {
        if (fetchOffset < oldest) this.#reading.reportGap(partition, fetchOffset, oldest);
        else {
          this.#brokers.logger.error(
            `Partition ${partition} of ${this.#topic} ends at offset ${end}, but was read up to ${fetchOffset}. ` +
              'Kafka has lost records or the topic was made anew, so it is read again from its start.',
          );
        }
        reader.add([], oldest);
      }
    } catch (error) {
      this.#brokers.warn((error as Error).message);
    }
    await sleep(RETRY_DELAY_MS);
    this.#resting.delete(reader);
    this.#fill();
  }
}
