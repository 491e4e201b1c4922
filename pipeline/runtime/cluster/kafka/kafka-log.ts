import { setTimeout as sleep } from 'node:timers/promises';
import { TOPICS, type Topic } from '../../../../schemas/topics.ts';
import type {
  Batch,
  Follower,
  Following,
  Log,
  LostEnd,
  OutgoingRecord,
  Stop,
  Subscription,
} from '../../../ports/log.ts';
import type { Brokers } from './brokers.ts';
import type { KafkaRecord } from './committed-records.ts';
import { type FirstStart, startOffsets } from './first-start.ts';
import { startFollower } from './follower.ts';
import { GroupConsumer } from './group-consumer.ts';
import { partitionOfKey } from './key-partition.ts';
import type { ClusterLayout } from './layout.ts';
import { Losses } from './losses.ts';
import { OpenTransactions } from './open-transactions.ts';
import type { AddressedRecord, Producer } from './producer.ts';
import { followRestoring } from './restoring-follower.ts';
import { isPublic, topicNames } from './topic-names.ts';
import type { Reading } from './topic-reader.ts';

/** A wait for lag looks again after a tenth of the time that it has lasted, within these bounds. */
const LAG_POLL_MS = { least: 2, most: 100 };

export class KafkaLog implements Log {
  readonly losses: Losses;
  readonly #brokers: Brokers;
  readonly #producer: Producer;
  readonly #layout: ClusterLayout;
  readonly #openTransactions: OpenTransactions;
  readonly #firstStarts: ReadonlyMap<string, FirstStart>;
  readonly #names: Record<Topic, string>;
  readonly #consumers = new Map<GroupConsumer, Subscription>();
  readonly #stops = new Set<Stop>();

  constructor(
    brokers: Brokers,
    producer: Producer,
    layout: ClusterLayout,
    firstStarts: ReadonlyMap<string, FirstStart>,
  ) {
    this.losses = new Losses(brokers, producer);
    this.#openTransactions = new OpenTransactions(brokers);
    this.#firstStarts = firstStarts;
    this.#brokers = brokers;
    this.#producer = producer;
    this.#layout = layout;
    this.#names = topicNames(brokers.settings);
  }

  /** See `ClusterLayout.logId`. */
  get id(): string {
    return this.#layout.logId;
  }

  get backlogEndMs(): number | undefined {
    const first = this.#firstStarts.get(this.#names.telemetry);
    return first?.endOffsets.length ? first.timeMs : undefined;
  }

  partitionCount(topic: Topic): number {
    if (isPublic(topic)) return this.#brokers.partitionCount(this.#names[topic]);
    return TOPICS[topic].spread ? this.#layout.partitions : 1;
  }

  nameOf(topic: Topic): string {
    return this.#names[topic];
  }

  async append(records: readonly OutgoingRecord[]): Promise<void> {
    const counts: Partial<Record<Topic, number>> = {};
    const addressed = records.map(({ topic, partition, key, value }): AddressedRecord => {
      counts[topic] ??= this.partitionCount(topic);
      partition ??= key === undefined ? 0 : partitionOfKey(key, counts[topic]);
      return { topic: this.#names[topic], partition, key, value };
    });
    await this.#producer.send(addressed);
  }

  /** Resolves before the group is joined, which after a crash takes until the dead member's session ends. */
  async consume(subscription: Subscription): Promise<Stop> {
    const { group, topic } = subscription;
    const name = this.#names[topic];
    const consumer = new GroupConsumer(this.#brokers, this.#groupId(group), name, {
      ...subscription,
      startOffsets: () => startOffsets(this.#brokers, name, this.#firstStarts.get(name)),
      onLoss: (loss) => this.reportLoss(topic, loss),
    });
    this.#consumers.set(consumer, subscription);
    return this.#track(() => consumer.stop().finally(() => this.#consumers.delete(consumer)));
  }

  async follow(following: Following): Promise<Follower> {
    const { topic } = following;
    const follower = TOPICS[topic].governs
      ? await followRestoring(
          (batch) => following.handle(batch),
          (followed) => this.#follow({ ...following, ...followed }),
          (records) => this.append(records.map((record) => ({ ...record, topic, partition: 0 }))),
        )
      : await this.#follow(following);
    return { ...follower, stop: this.#track(follower.stop) };
  }

  reportLoss(topic: Topic, loss: LostEnd): void {
    this.losses.report(this.#names[topic], loss);
  }

  async lag(group: string, topic: Topic, waitMs: number): Promise<number> {
    const startedAtMs = Date.now();
    let [ends, progress] = await Promise.all([
      this.#brokers.edgeOffsets(this.#names[topic], 'end'),
      this.#progress(group, topic),
    ]);
    if (lagOf(ends, [], progress) === 0) return 0;
    // What has been deleted unread is no longer held, and so is no lag.
    const starts = await this.#brokers.edgeOffsets(this.#names[topic], 'start');
    for (;;) {
      const lag = lagOf(ends, starts, progress);
      const waitedMs = Date.now() - startedAtMs;
      if (lag === 0 || waitedMs >= waitMs) return lag;
      await sleep(Math.min(Math.max(waitedMs / 10, LAG_POLL_MS.least), LAG_POLL_MS.most, waitMs - waitedMs));
      progress = await this.#progress(group, topic);
    }
  }

  async cursors(group: string, topic: Topic): Promise<{ offset: number; isBehind: boolean }[]> {
    const name = this.#names[topic];
    const [starts, ends, committed] = await Promise.all([
      this.#brokers.edgeOffsets(name, 'start'),
      this.#brokers.edgeOffsets(name, 'end'),
      this.#brokers.commits(this.#groupId(group), name),
    ]);
    return committed.map(({ offset }, partition) => ({
      offset,
      isBehind: Math.max(offset, starts[partition]) < ends[partition],
    }));
  }

  heldSinceMs(topic: Topic): Promise<Record<number, number>> {
    return this.#openTransactions.heldSinceMs(this.#names[topic]);
  }

  faultOf(group: string): string | undefined {
    return [...this.#consumers].find(([, its]) => its.group === group)?.[0].fault;
  }

  /** Stops the consumers and followers that are still running. */
  async close(): Promise<void> {
    await Promise.all([...this.#stops].map((stop) => stop()));
  }

  async #follow(following: Following & Pick<Reading, 'onLoss'>): Promise<Follower> {
    const { topic, partition, from } = following;
    const name = this.#names[topic];
    const hasParts = this.#brokers.ownTopics.get(name)?.compacted;
    return startFollower(this.#brokers, name, {
      partition,
      from: typeof from === 'string' ? from : await this.losses.rewind(name, from),
      handle: (batch: Batch<KafkaRecord>) => {
        for (const { key, offset, partNames } of hasParts ? batch.records : [])
          this.#producer.sweepParts(name, batch.partition, String(key), offset, partNames);
        return following.handle(batch);
      },
      onLoss: (loss) => {
        this.reportLoss(topic, loss);
        following.onLoss?.(loss);
      },
    });
  }

  /** Kafka is asked only if some partition is not read by this process. */
  async #progress(group: string, topic: Topic): Promise<number[]> {
    const name = this.#names[topic];
    const members = [...this.#consumers].filter(([, its]) => its.group === group && its.topic === topic);
    const local = this.#brokers
      .partitionsOf(name)
      .map((partition) =>
        members.map(([member]) => member.progressOf(partition)).find((offset) => offset !== undefined),
      );
    if (local.every((offset) => offset !== undefined)) return local;
    const committed = await this.#brokers.commits(this.#groupId(group), name);
    return local.map((offset, partition) => offset ?? committed[partition]?.offset);
  }

  #groupId(group: string): string {
    return `${this.#brokers.settings.prefix}.${group}`;
  }

  #track(stop: Stop): Stop {
    let stopped: Promise<void> | undefined;
    const stopOnce = (): Promise<void> => {
      stopped ??= stop().finally(() => this.#stops.delete(stopOnce));
      return stopped;
    };
    this.#stops.add(stopOnce);
    return stopOnce;
  }
}

function lagOf(ends: readonly number[], starts: readonly number[], progress: readonly number[]): number {
  return ends.reduce(
    (sum, end, partition) =>
      sum + Math.max(0, end - Math.max(starts[partition] ?? 0, progress[partition] ?? 0)),
    0,
  );
}
