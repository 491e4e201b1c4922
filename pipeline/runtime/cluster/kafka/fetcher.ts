import { setTimeout as sleep } from 'node:timers/promises';
import type { RateLimiter } from '../../../concurrency/rate-limiter.ts';
import type { BrokerLink } from './broker-link.ts';
import type { Brokers } from './brokers.ts';
import { type FetchedPartition, fetchExchange } from './fetch-exchange.ts';
import { edgeOffsets } from './offsets.ts';
import type { PartitionFeed } from './partition-feed.ts';
import { errorOfCode } from './protocol.ts';
import { splitBatches } from './record-batch.ts';

/** A broker answers as soon as any partition in the request has a record, so this delays only a seek. */
const IDLE_WAIT_MS = 500;
/** While a partition is left out, it must not have to wait long for its turn behind idle ones. */
const BRIEF_WAIT_MS = 20;
const RETRY_DELAY_MS = 200;
/** An answer this large shows a backlog, which no rateLimiter holds up. */
const BACKLOG_BYTES = 512 * 1024;

/** Keeps the feeds of one topic filled, with one fetch out to each leader, while their records are handled. */
export class Fetcher {
  readonly #brokers: Brokers;
  readonly #topic: string;
  readonly #rateLimiter: RateLimiter | undefined;
  /** Longest unserved first, since a broker fills its answer in the order asked. */
  readonly #feeds = new Set<PartitionFeed>();
  readonly #resting = new Set<PartitionFeed>();
  readonly #links = new Map<string, BrokerLink>();
  readonly #busyBrokers = new Set<string>();

  constructor(brokers: Brokers, topic: string, rateLimiter?: RateLimiter) {
    this.#rateLimiter = rateLimiter;
    this.#brokers = brokers;
    this.#topic = topic;
  }

  add(feeds: readonly PartitionFeed[]): void {
    for (const feed of feeds) this.#feeds.add(feed);
    this.fill();
  }

  remove(feed: PartitionFeed): void {
    this.#feeds.delete(feed);
  }

  /** To be called whenever a feed has been read from or moved. */
  fill(): void {
    const byLeader = new Map<string, PartitionFeed[]>();
    let isAnyLeftOut = false;
    for (const feed of this.#feeds) {
      const leader = this.#brokers.leaderOf(this.#topic, feed.partition);
      if (feed.isFull || this.#resting.has(feed)) isAnyLeftOut = true;
      else if (!leader) void this.#rest(feed, this.#brokers.whyLeaderless(this.#topic, feed.partition));
      else if (byLeader.has(leader)) byLeader.get(leader)?.push(feed);
      else if (!this.#busyBrokers.has(leader)) byLeader.set(leader, [feed]);
    }
    for (const [leader, feeds] of byLeader)
      void this.#fetch(leader, feeds, isAnyLeftOut ? BRIEF_WAIT_MS : IDLE_WAIT_MS);
  }

  close(): void {
    this.#feeds.clear();
    for (const link of this.#links.values()) link.close();
  }

  async #fetch(leader: string, feeds: readonly PartitionFeed[], waitMs: number): Promise<void> {
    const link = this.#links.get(leader) ?? this.#brokers.openLink(leader);
    this.#links.set(leader, link);
    this.#busyBrokers.add(leader);
    const offsets = new Map(feeds.map((feed) => [feed.partition, feed.fetchOffset]));
    try {
      const { partitions } = await link.send(fetchExchange(this.#topic, offsets, waitMs), waitMs);
      const answers = new Map(partitions.map((fetched) => [fetched.partition, fetched]));
      for (const feed of feeds) {
        const fetched = answers.get(feed.partition);
        // A feed that has been moved or removed meanwhile has no use for the answer.
        if (fetched && this.#feeds.has(feed) && feed.fetchOffset === offsets.get(feed.partition)) {
          this.#deliver(feed, fetched);
        }
      }
      await this.#keepToRation(partitions);
    } catch (error) {
      for (const feed of feeds) void this.#rest(feed, error);
    }
    // Handlers go first: a feed that they have just emptied, or moved, is then in the next fetch as it should be.
    setImmediate(() => {
      this.#busyBrokers.delete(leader);
      this.fill();
    });
  }

  async #keepToRation(partitions: readonly FetchedPartition[]): Promise<void> {
    if (!this.#rateLimiter) return;
    const byteCount = partitions.reduce((sum, { bytes }) => sum + bytes.length, 0);
    if (byteCount === 0 || byteCount >= BACKLOG_BYTES) return;
    const waitMs = this.#rateLimiter.take() - performance.now();
    if (waitMs > 0) await sleep(waitMs);
  }

  #deliver(feed: PartitionFeed, { errorCode, bytes, aborted }: FetchedPartition): void {
    if (errorCode !== 0) {
      const { type, message } = errorOfCode(errorCode);
      if (type === 'OFFSET_OUT_OF_RANGE') void this.#rest(feed, undefined, this.#restartAtOldest(feed));
      else void this.#rest(feed, new Error(`Kafka topic ${this.#topic}: ${message}`));
    } else if (bytes.length > 0) {
      feed.add(splitBatches(bytes, aborted));
      this.#feeds.delete(feed);
      this.#feeds.add(feed);
    }
  }

  async #restartAtOldest(feed: PartitionFeed): Promise<void> {
    const { partition, fetchOffset } = feed;
    if (!feed.isDrained) return;
    const [oldest, end] = await Promise.all(
      (['start', 'end'] as const).map(
        async (edge) => (await edgeOffsets(this.#brokers, this.#topic, edge, [partition]))[partition],
      ),
    );
    const isStillOutside = feed.fetchOffset === fetchOffset && (fetchOffset < oldest || fetchOffset > end);
    if (!isStillOutside || !this.#feeds.has(feed)) return;
    if (fetchOffset > end) {
      this.#brokers.logger.error(
        `Partition ${partition} of ${this.#topic} ends at offset ${end}, but was read up to ${fetchOffset}. ` +
          'Kafka has lost records or the topic was made anew, so it is read again from its start.',
      );
    }
    feed.restartAt(oldest);
  }

  /** Leaves a feed out for a moment, while the remedy is tried. */
  async #rest(feed: PartitionFeed, fault: unknown, remedy?: Promise<void>): Promise<void> {
    if (!this.#feeds.has(feed)) return;
    if (fault) this.#brokers.warn(fault);
    this.#resting.add(feed);
    const tried = (remedy ?? this.#brokers.refreshQuietly()).catch((error) => this.#brokers.warn(error));
    await Promise.all([tried, sleep(RETRY_DELAY_MS)]);
    this.#resting.delete(feed);
    this.fill();
  }
}
