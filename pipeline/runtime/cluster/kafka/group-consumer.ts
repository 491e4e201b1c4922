import type {
  Consumer,
  ConsumerGroupJoinEvent,
  PartitionAssigner,
  TopicPartitionOffsetAndMetadata,
} from 'kafkajs';
import { finishWithin } from '../../../concurrency/deadline.ts';
import { Wakeup } from '../../../concurrency/wakeup.ts';
import type { LostEnd, Subscription } from '../../../ports/log.ts';
import type { ReadMark } from '../../../stream/read-mark.ts';
import { type Brokers, GROUP_ADVICE, REFRESH_INTERVAL_MS } from './brokers.ts';
import { Client, describeFault, rootCause } from './client.ts';
import { beforeEachJoin } from './kafkajs-patches.ts';
import { stickyAssigner } from './share-partitions.ts';
import { TopicReader } from './topic-reader.ts';

/** A paused consumer wakes this often, to send a heartbeat if one is due or to stop. */
const WAKE_INTERVAL_MS = 200;
/** Also how soon a member learns that another has come or gone. */
const HEARTBEAT_INTERVAL_MS = 350;
/** The first progress after a rest is committed at once, and then at most this often. */
const COMMIT_INTERVAL_MS = 50;
const CHECK_INTERVAL_MS = 1000;
const RETRY_DELAY_MS = 250;
/** For a commit, and for leaving, when Kafka may be down. */
const ANSWER_TIMEOUT_MS = 2000;
/** A join waits for the other members, and for the session of a dead one to end. */
const JOIN_TIMEOUT_SESSIONS = 3;

export interface Membership extends Subscription {
  /** By partition, where to begin if the group has committed nothing. */
  startOffsets(): Promise<number[]>;
  onLoss(loss: LostEnd): void;
}

/**
 * A member of a consumer group. A kafkajs consumer joins, sends heartbeats and commits. It stays paused, and a
 * `TopicReader` reads the partitions that it is given. When the consumer fails, a new one takes its place.
 */
export class GroupConsumer {
  readonly #brokers: Brokers;
  readonly #groupId: string;
  readonly #topic: string;
  readonly #subscription: Membership;
  readonly #reader: TopicReader;
  /** Partitions that have been given up, until their handlers end. */
  readonly #releases = new Map<number, Promise<void>>();
  readonly #committed = new Map<number, number>();
  readonly #changes = new Wakeup();
  readonly #rest = new Wakeup();
  readonly #ended: Promise<void>;
  #consumer: Consumer | undefined;
  #failure: unknown;
  #memberId: string | undefined;
  /** Since the last join that succeeded. */
  #joinAttempts = 0;
  /** What the last join assigned, until reading has begun. */
  #assigned: number[] | undefined;
  #heardAtMs = 0;
  #failingSinceMs: number | undefined;
  #joinFault: string | undefined;
  #isStopped = false;

  constructor(brokers: Brokers, groupId: string, topic: string, subscription: Membership) {
    this.#brokers = brokers;
    this.#groupId = groupId;
    this.#topic = topic;
    this.#subscription = subscription;
    this.#reader = new TopicReader(brokers, topic, {
      canWait: subscription.canWait,
      handle: (batch, signal) => subscription.handle(batch, signal),
      reportGap: (...gap) => subscription.reportGap(...gap),
      onLoss: subscription.onLoss,
      onProgress: () => this.#changes.wake(),
    });
    this.#ended = this.#run();
  }

  /** Why it cannot join or read, while that lasts. */
  get fault(): string | undefined {
    return this.#joinFault ?? (this.#reader.partitions.size > 0 ? this.#reader.fault : undefined);
  }

  /** Ahead of what is committed. Undefined if this member does not hold the partition. */
  progressOf(partition: number): number | undefined {
    return this.#reader.partitions.get(partition)?.progress;
  }

  async stop(): Promise<void> {
    await this.#reader.close();
    this.#isStopped = true;
    this.#changes.wake();
    this.#rest.wake();
    await this.#ended;
    await Promise.all(this.#releases.values());
  }

  async #run(): Promise<void> {
    while (!this.#isStopped) {
      const client = new Client(this.#brokers.settings);
      const consumer = this.#createConsumer(client);
      const listeners = this.#listenTo(consumer);
      this.#consumer = consumer;
      try {
        await this.#attend(consumer);
      } catch (error) {
        this.#warn(error);
      }
      for (const stopListening of listeners) stopListening();
      this.#consumer = undefined;
      this.#failure = undefined;
      this.#memberId = undefined;
      this.#assigned = undefined;
      this.#releaseAllBut([]);
      await finishWithin(ANSWER_TIMEOUT_MS, consumer.stop());
      client.close();
      if (!this.#isStopped) await this.#rest.wait(RETRY_DELAY_MS);
    }
  }

  #createConsumer(client: Client): Consumer {
    const { sessionTimeoutMs } = this.#brokers.settings.kafka;
    const assigner: PartitionAssigner = ({ cluster }) => {
      beforeEachJoin(cluster, async () => {
        // A consumer that has been replaced may still have a retry planned.
        if (consumer === this.#consumer) await this.#prepareToJoin(consumer);
      });
      return stickyAssigner(cluster, this.#topic, () => [...this.#reader.partitions.keys()]);
    };
    const consumer = client.kafka.consumer({
      groupId: this.#groupId,
      partitionAssigners: [assigner],
      sessionTimeout: sessionTimeoutMs,
      rebalanceTimeout: sessionTimeoutMs,
      heartbeatInterval: Math.min(HEARTBEAT_INTERVAL_MS, sessionTimeoutMs / 5),
      maxWaitTimeInMs: WAKE_INTERVAL_MS,
      metadataMaxAge: REFRESH_INTERVAL_MS,
      allowAutoTopicCreation: false,
      retry: { retries: 10, initialRetryTime: 50, maxRetryTime: 500, restartOnFailure: async () => false },
    });
    return consumer;
  }

  /** Returns the functions that remove the listeners. */
  #listenTo({ on, events }: Consumer): (() => void)[] {
    return [
      on(events.CRASH, ({ payload }) => this.#fail(payload.error)),
      on(events.GROUP_JOIN, ({ payload }) => this.#onJoin(payload)),
      on(events.HEARTBEAT, () => this.#onHeartbeat()),
      // kafkajs may retry a commit after a later one has succeeded, so only this event says what Kafka has.
      on(events.COMMIT_OFFSETS, ({ payload }) => {
        for (const { partition, offset } of payload.topics[0].partitions)
          this.#committed.set(partition, Number(offset));
      }),
    ];
  }

  /** Resolves when this member is stopped, and rejects when the consumer has failed or lost touch with the group. */
  async #attend(consumer: Consumer): Promise<void> {
    const { sessionTimeoutMs } = this.#brokers.settings.kafka;
    this.#heardAtMs = Date.now();
    const started = this.#start(consumer).catch((error) => consumer === this.#consumer && this.#fail(error));
    while (!this.#isStopped) {
      if (this.#failure) throw this.#failure;
      const isJoining = this.#joinAttempts > 0 || this.#memberId === undefined;
      if (Date.now() - this.#heardAtMs > sessionTimeoutMs * (isJoining ? JOIN_TIMEOUT_SESSIONS : 1))
        throw new Error(`the coordinator of the group ${this.#groupId} does not answer`);
      if (this.#assigned) await this.#take(this.#assigned);
      else if (isJoining || this.#uncommitted().length === 0) await this.#changes.wait(CHECK_INTERVAL_MS);
      else await Promise.all([this.#commit(consumer), this.#rest.wait(COMMIT_INTERVAL_MS)]);
    }
    // A consumer cannot leave its group until its first join has ended.
    await Promise.all([this.#commit(consumer), finishWithin(ANSWER_TIMEOUT_MS, started)]);
  }

  #fail(error: unknown): void {
    this.#failure = error;
    this.#changes.wake();
  }

  #warn(error: unknown): void {
    const { name, type = '', message } = rootCause(error);
    // kafkajs drops the broker's reason for this one.
    const isNotFound = name === 'KafkaJSGroupCoordinatorNotFound';
    let advice = '';
    if (isNotFound) advice = GROUP_ADVICE;
    if (type === 'INVALID_SESSION_TIMEOUT') advice = '. Change FENCELINE_KAFKA_SESSION_SECONDS';
    this.#joinFault =
      type || isNotFound ? `Kafka group ${this.#groupId}: ${message}${advice}` : describeFault(error);
    this.#failingSinceMs ??= Date.now();
    // A coordinator that is starting or moving is routine, unless that lasts.
    const isRecent = Date.now() - this.#failingSinceMs < this.#brokers.settings.kafka.sessionTimeoutMs;
    if (isRecent && (isNotFound || /COORDINATOR|LOAD_IN_PROGRESS/.test(type))) return;
    this.#brokers.warn(this.#joinFault);
  }

  #onHeartbeat(): void {
    this.#heardAtMs = Date.now();
    // After a join has failed, kafkajs may go on as if it had never begun, and not learn its new partitions.
    if (this.#joinAttempts > 0) this.#fail(new Error(`a join of the group ${this.#groupId} was cut short`));
  }

  async #start(consumer: Consumer): Promise<void> {
    await consumer.connect();
    await consumer.subscribe({ topic: this.#topic, fromBeginning: true });
    if (this.#isStopped) return;
    const joined = consumer.run({ autoCommit: false });
    consumer.pause([{ topic: this.#topic }]);
    await joined;
  }

  /** A batch that ends in time is committed, and so is not handled again by the partition's next member. */
  async #prepareToJoin(consumer: Consumer): Promise<void> {
    this.#joinAttempts++;
    this.#assigned = undefined;
    const paused = Promise.all([...this.#reader.partitions.values()].map((reader) => reader.pause()));
    await finishWithin(this.#brokers.settings.kafka.sessionTimeoutMs / 3, paused);
    await this.#commit(consumer);
  }

  #onJoin({ memberId, memberAssignment }: ConsumerGroupJoinEvent['payload']): void {
    const partitions = memberAssignment[this.#topic] ?? [];
    // Otherwise the group may have gone on without this member, and another may have read its partitions.
    const isUnbroken = memberId === this.#memberId && this.#joinAttempts <= 1;
    this.#releaseAllBut(isUnbroken ? partitions : []);
    this.#memberId = memberId;
    this.#joinAttempts = 0;
    this.#failingSinceMs = undefined;
    this.#joinFault = undefined;
    this.#assigned = partitions;
    this.#heardAtMs = Date.now();
    this.#changes.wake();
  }

  async #take(partitions: number[]): Promise<void> {
    const added = partitions.filter((partition) => !this.#reader.partitions.has(partition));
    try {
      if (added.some((partition) => partition >= this.#brokers.partitionCount(this.#topic)))
        await this.#brokers.refresh();
      const commits = added.length > 0 ? await this.#brokers.commits(this.#groupId, this.#topic) : [];
      const isUnread = (partition: number): boolean => !(commits[partition]?.offset >= 0);
      const starts = added.some(isUnread) ? await this.#subscription.startOffsets() : [];
      if (this.#assigned !== partitions) return;
      for (const partition of added) {
        const { offset, metadata } = commits[partition];
        const start = isUnread(partition) ? starts[partition] : offset;
        this.#reader.add(partition, start, readMark(metadata), this.#releases.get(partition));
        // Even a start is then committed, so that records which expire unread are seen as a gap.
        this.#committed.set(partition, offset);
      }
      this.#assigned = undefined;
      this.#reader.resume();
      this.#brokers.logger.debug({ group: this.#groupId, partitions }, 'Joined a consumer group');
    } catch (error) {
      this.#brokers.warn((error as Error).message);
      if (!this.#isStopped) await this.#rest.wait(RETRY_DELAY_MS);
    }
  }

  #uncommitted(): TopicPartitionOffsetAndMetadata[] {
    return [...this.#reader.partitions.values()]
      .filter(({ partition, progress }) => progress !== this.#committed.get(partition))
      .map(({ partition, progress, mark }) => ({
        topic: this.#topic,
        partition,
        offset: String(progress),
        metadata: mark && `${mark.epoch} ${mark.timeMs}`,
      }));
  }

  /** What could not be committed is tried again while this member holds the partition. */
  async #commit(consumer: Consumer): Promise<void> {
    const offsets = this.#uncommitted();
    if (offsets.length > 0) await finishWithin(ANSWER_TIMEOUT_MS, consumer.commitOffsets(offsets));
  }

  #releaseAllBut(kept: readonly number[]): void {
    for (const [partition, reader] of this.#reader.partitions) {
      if (kept.includes(partition)) continue;
      this.#reader.partitions.delete(partition);
      this.#releases.set(
        partition,
        reader.stop().then(() => this.#subscription.release(partition)),
      );
    }
  }
}

/** An offset that an operator or version 0.1.0 has committed has none. */
function readMark(metadata: string | null | undefined): ReadMark | undefined {
  const [, epoch, timeMs] = /^(-?\d+) (\d+)$/.exec(metadata ?? '') ?? [];
  return epoch ? { epoch: Number(epoch), timeMs: Number(timeMs) } : undefined;
}
