import { RateLimiter } from '../../../concurrency/rate-limiter.ts';
import type { Subscription } from '../../../ports/log.ts';
import type { Brokers } from './brokers.ts';
import { Fetcher } from './fetcher.ts';
import { Membership } from './membership.ts';
import { committedOffsets, edgeOffsets } from './offsets.ts';
import { PartitionLoop, type Reading } from './partition-loop.ts';
import { refusalType } from './protocol.ts';
import { finishWithin, Wakeup } from './wakeup.ts';

/** Also how soon a member learns that another has come or gone. */
const HEARTBEAT_INTERVAL_MS = 500;
/** The first progress after a rest is committed at once, and then at most this often. */
const COMMIT_INTERVAL_MS = 50;
const RETRY_DELAY_MS = 250;
/** For the last commit, and again for leaving, when Kafka may be down. */
const FAREWELL_MS = 2000;
const EXPELLED = ['UNKNOWN_MEMBER_ID', 'ILLEGAL_GENERATION'];

/** A member of a consumer group. Heartbeats and commits run beside the handlers, and no failure ends it. */
export class GroupConsumer {
  readonly #brokers: Brokers;
  readonly #groupId: string;
  readonly #subscription: Subscription;
  readonly #membership: Membership;
  readonly #reading: Reading;
  readonly #loops = new Map<number, PartitionLoop>();
  /** Partitions that have been given up, until their handlers end. */
  readonly #releases = new Map<number, Promise<void>>();
  readonly #committed = new Map<number, number>();
  readonly #progress = new Wakeup();
  readonly #rest = new Wakeup();
  #mustJoin = true;
  #lastHeardAtMs = Date.now();
  #isStopped = false;

  constructor(brokers: Brokers, groupId: string, topic: string, subscription: Subscription) {
    this.#brokers = brokers;
    this.#groupId = groupId;
    this.#subscription = subscription;
    this.#membership = new Membership(brokers, groupId, topic);
    this.#reading = {
      brokers,
      topic,
      fetcher: new Fetcher(brokers, topic, subscription.canWait ? new RateLimiter() : undefined),
      handle: (batch, signal) => subscription.handle(batch, signal),
      onProgress: () => this.#progress.wake(),
      onLoss: (partition, { fromOffset, toOffset }) =>
        subscription.reportGap(partition, fromOffset, toOffset),
    };
    void this.#run();
  }

  /** Ahead of what is committed. Undefined if this member does not hold the partition. */
  progressOf(partition: number): number | undefined {
    return this.#loops.get(partition)?.progress;
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    this.#progress.wake();
    this.#rest.wake();
    this.#reading.fetcher.close();
    await Promise.all([...this.#loops.values()].map((loop) => loop.stop()));
    await finishWithin(FAREWELL_MS, this.#commit());
    this.#releaseAll();
    await Promise.all(this.#releases.values());
    await finishWithin(FAREWELL_MS, this.#membership.leave());
  }

  async #run(): Promise<void> {
    while (!this.#isStopped) {
      try {
        await (this.#mustJoin || this.#membership.isOutdated ? this.#join() : this.#keepUp());
      } catch (error) {
        if (!this.#isStopped) await this.#recover(error);
      }
    }
  }

  async #keepUp(): Promise<void> {
    const intervalMs = Math.min(HEARTBEAT_INTERVAL_MS, this.#brokers.settings.kafka.sessionTimeoutMs / 5);
    const dueInMs = this.#lastHeardAtMs + intervalMs - Date.now();
    if (dueInMs <= 0 || dueInMs > intervalMs) {
      await this.#membership.heartbeat();
      this.#lastHeardAtMs = Date.now();
    }
    if (this.#isStopped) return;
    if (this.#uncommitted().size > 0)
      await Promise.all([this.#commit(), this.#rest.wait(COMMIT_INTERVAL_MS)]);
    else await this.#progress.wait(dueInMs);
  }

  async #join(): Promise<void> {
    this.#mustJoin = true;
    // A batch that ends in time is not handled again by the partition's next member.
    const paused = Promise.all([...this.#loops.values()].map((loop) => loop.pause()));
    await finishWithin(this.#brokers.settings.kafka.sessionTimeoutMs / 3, paused);
    await this.#commit().catch(() => {});

    const { partitions, isUnbroken } = await this.#membership.join([...this.#loops.keys()]);
    this.#lastHeardAtMs = Date.now();
    if (this.#isStopped) return;
    for (const partition of this.#loops.keys()) {
      if (!isUnbroken || !partitions.includes(partition)) this.#release(partition);
    }
    await this.#take(partitions.filter((partition) => !this.#loops.has(partition)));
    for (const loop of this.#loops.values()) loop.resume();
    this.#mustJoin = false;
    this.#brokers.logger.debug({ group: this.#groupId, partitions }, 'Joined a consumer group');
  }

  async #take(partitions: readonly number[]): Promise<void> {
    if (partitions.length === 0) return;
    const { topic, fetcher } = this.#reading;
    if (partitions.some((partition) => partition >= this.#brokers.partitionCount(topic)))
      await this.#brokers.refresh();
    const committed = await committedOffsets(this.#brokers, this.#groupId, topic);
    const unread = partitions.filter((partition) => !(committed[partition] >= 0));
    const starts = await edgeOffsets(this.#brokers, topic, 'start', unread);
    if (this.#isStopped) return;
    const feeds = partitions.map((partition) => {
      const offset = starts[partition] ?? committed[partition];
      const loop = new PartitionLoop(this.#reading, partition, offset, this.#releases.get(partition));
      this.#loops.set(partition, loop);
      // Even a start is committed, so that records which expire unread are seen as a gap.
      this.#committed.set(partition, committed[partition]);
      return loop.feed;
    });
    fetcher.add(feeds);
  }

  async #recover(error: unknown): Promise<void> {
    const type = refusalType(error) ?? '';
    if (type === 'REBALANCE_IN_PROGRESS') {
      this.#mustJoin = true;
      return;
    }
    const hasLapsed = Date.now() - this.#lastHeardAtMs > this.#brokers.settings.kafka.sessionTimeoutMs;
    if (hasLapsed || EXPELLED.includes(type)) {
      this.#releaseAll();
      this.#mustJoin = true;
    }
    const { message } = error as Error;
    // A coordinator that is starting or moving is routine, unless it lasts.
    if (!type) this.#brokers.warn(error);
    else if (hasLapsed || !type.includes('COORDINATOR'))
      this.#brokers.warn(new Error(`Kafka group ${this.#groupId}: ${message}`));
    await this.#rest.wait(RETRY_DELAY_MS);
  }

  #uncommitted(): Map<number, number> {
    const offsets = new Map<number, number>();
    for (const [partition, { progress }] of this.#loops) {
      if (progress !== this.#committed.get(partition)) offsets.set(partition, progress);
    }
    return offsets;
  }

  async #commit(): Promise<void> {
    const offsets = this.#uncommitted();
    if (offsets.size === 0) return;
    await this.#membership.commit(offsets);
    for (const [partition, offset] of offsets) this.#committed.set(partition, offset);
  }

  #releaseAll(): void {
    for (const partition of this.#loops.keys()) this.#release(partition);
  }

  #release(partition: number): void {
    const loop = this.#loops.get(partition) as PartitionLoop;
    this.#loops.delete(partition);
    this.#releases.set(
      partition,
      loop.stop().then(() => this.#subscription.release(partition)),
    );
  }
}
