import { setTimeout as sleep } from 'node:timers/promises';
import type { Broker, Cluster, TopicOffsets } from 'kafkajs';
import type { Logger } from 'pino';
import type { ClusterSettings } from '../../../../schemas/settings.ts';
import { TOPICS, type TopicShape } from '../../../../schemas/topics.ts';
import { sharedCall } from '../../../concurrency/shared-call.ts';
import { LogUnavailable } from '../../../ports/log.ts';
import { Client, describeFault, isLoginRefused, rootCause } from './client.ts';
import { OWN_TOPICS, topicNames } from './topic-names.ts';

/** How soon added partitions and moved leaders are noticed when nothing fails. */
export const REFRESH_INTERVAL_MS = 10_000;
export const NO_LEADER = -1;
export const GROUP_ADVICE = '. Check that the account may read the group, and that __consumer_offsets exists';
const ANSWER_TIMEOUT_MS = 8000;
/** Long enough for a leader or a coordinator to move. */
const PATIENCE_MS = 3000;
/** Long enough to ask again when another caller's failure has closed the client. */
const SHORT_PATIENCE_MS = 250;
const RETRY_DELAY_MS = 100;
const REPEAT_WARNING_MS = 30_000;

interface PartitionOffset {
  offset: number;
  metadata?: string | null;
}

/** Knows which broker leads each partition of our topics, and asks the brokers for offsets. */
export class Brokers {
  readonly settings: ClusterSettings;
  readonly logger: Logger;
  /** By name, the topics that only Fenceline reads and writes. */
  readonly ownTopics: ReadonlyMap<string, TopicShape>;
  readonly #topics: readonly string[];
  readonly #timer = setInterval(() => this.refreshQuietly(), REFRESH_INTERVAL_MS).unref();
  readonly #leaders = new Map<string, number[]>();
  readonly #topicFaults = new Map<string, string>();
  readonly #coordinators = new Map<string, Broker>();
  readonly #questions = new Map<string, () => Promise<PartitionOffset[]>>();
  readonly #recentWarnings = new Set<string>();
  #client: Client;
  #isClosed = false;

  constructor(settings: ClusterSettings, topics: readonly string[], logger: Logger) {
    this.settings = settings;
    this.logger = logger;
    this.ownTopics = new Map(OWN_TOPICS.map((topic) => [topicNames(settings)[topic], TOPICS[topic]]));
    this.#topics = topics;
    this.#client = new Client(settings);
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  readonly refresh = sharedCall(() =>
    this.#ask(async (cluster) => {
      // One at a time, because kafkajs rejects a list that names a topic which does not exist.
      for (const topic of this.#topics) {
        this.#topicFaults.delete(topic);
        await cluster.addTargetTopic(topic).catch((error) => {
          if (!rootCause(error).type) throw error;
          this.#topicFaults.set(topic, error.message);
        });
      }
      await cluster.refreshMetadata();
      for (const topic of this.#topics) {
        // A broker that has just started may not know a topic yet. The topic keeps its partitions, with no leaders.
        const partitions = cluster.findTopicPartitionMetadata(topic);
        const leaders = new Array<number>(partitions.length || this.partitionCount(topic)).fill(NO_LEADER);
        for (const { partitionId, leader } of partitions) leaders[partitionId] = leader;
        this.#leaders.set(topic, leaders);
      }
    }),
  );

  /** For callers that are about to try again anyway, and will meet the same fault. */
  refreshQuietly(): Promise<void> {
    return this.refresh().catch(() => {});
  }

  /** 0 for a topic that has never been seen. */
  partitionCount(topic: string): number {
    return this.#leaders.get(topic)?.length ?? 0;
  }

  partitionsOf(topic: string): number[] {
    return [...(this.#leaders.get(topic)?.keys() ?? [])];
  }

  /** The id of a broker, or `NO_LEADER`. */
  leaderOf(topic: string, partition: number): number {
    return this.#leaders.get(topic)?.[partition] ?? NO_LEADER;
  }

  whyLeaderless(topic: string, partition: number): Error {
    const reason = this.#topicFaults.get(topic) ?? `partition ${partition} has no leader`;
    return new Error(`Kafka topic ${topic}: ${reason}`);
  }

  /** By partition: the oldest offset that is kept, or the end. `end` stops at the first open transaction, and `written` does not. */
  async edgeOffsets(
    topic: string,
    edge: 'start' | 'end' | 'written',
    only?: readonly number[],
  ): Promise<number[]> {
    const answers = await this.#askOffsets(
      `${edge} ${only}`,
      topic,
      only,
      (cluster, partitions) =>
        cluster.fetchTopicsOffset([{ topic, partitions, fromBeginning: edge === 'start' }]),
      edge === 'written',
    );
    return answers.map(({ offset }) => offset);
  }

  /** By partition: the first offset whose record is dated at or after the time, or -1. */
  async offsetsAt(topic: string, fromTimestamp: number): Promise<number[]> {
    const answers = await this.#askOffsets(`at ${fromTimestamp}`, topic, undefined, (cluster, partitions) =>
      cluster.fetchTopicsOffset([{ topic, partitions, fromTimestamp }]),
    );
    return answers.map(({ offset }) => offset);
  }

  /** By partition: the offset that the group reads next, or -1 if it has committed none, and the text saved with it. */
  commits(groupId: string, topic: string): Promise<PartitionOffset[]> {
    return this.#askOffsets(`group ${groupId}`, topic, undefined, async (cluster, partitions) => {
      const coordinator =
        this.#coordinators.get(groupId) ?? (await cluster.findGroupCoordinator({ groupId }));
      const topics = [{ topic, partitions }] as TopicOffsets[];
      const { responses } = await coordinator.offsetFetch({ groupId, topics });
      this.#coordinators.set(groupId, coordinator);
      return responses;
    });
  }

  /** Logs a fault that is being retried. Many loops meet the same one, many times a second. */
  warn(message: string): void {
    if (this.#isClosed || this.#recentWarnings.has(message)) return;
    this.#recentWarnings.add(message);
    setTimeout(() => this.#recentWarnings.delete(message), REPEAT_WARNING_MS).unref();
    this.logger.warn(`${message} (trying again)`);
  }

  close(): void {
    this.#isClosed = true;
    clearInterval(this.#timer);
    this.#client.close();
  }

  /** Callers that ask about the same subject at the same time share one request. */
  #askOffsets(
    subject: string,
    topic: string,
    only: readonly number[] | undefined,
    request: (cluster: Cluster, partitions: { partition: number }[]) => Promise<TopicOffsets[]>,
    readUncommitted = false,
  ): Promise<PartitionOffset[]> {
    const question = async (cluster: Cluster): Promise<PartitionOffset[]> => {
      await cluster.addTargetTopic(topic);
      const wanted = only ?? this.partitionsOf(topic);
      const offsets: PartitionOffset[] = [];
      for (const { partitions } of await request(
        cluster,
        wanted.map((partition) => ({ partition })),
      ))
        for (const answer of partitions)
          offsets[answer.partition] = { ...answer, offset: Number(answer.offset) };
      const unanswered = wanted.find((partition) => offsets[partition] === undefined);
      if (unanswered !== undefined) throw this.whyLeaderless(topic, unanswered);
      return offsets;
    };
    const key = `${topic} ${subject}`;
    const shared =
      this.#questions.get(key) ?? sharedCall(() => this.#ask(question, PATIENCE_MS, readUncommitted));
    this.#questions.set(key, shared);
    return shared();
  }

  /** After a failure the client is replaced, so that nothing stale or stuck in it is used again. */
  async #ask<Answer>(
    question: (cluster: Cluster) => Promise<Answer>,
    patienceMs = SHORT_PATIENCE_MS,
    readUncommitted = false,
  ): Promise<Answer> {
    for (const deadlineMs = Date.now() + patienceMs; ; await sleep(RETRY_DELAY_MS)) {
      const client = this.#client;
      try {
        return await client.within(ANSWER_TIMEOUT_MS, client.connectCluster(readUncommitted).then(question));
      } catch (cause) {
        const { name, type } = rootCause(cause);
        const isDenied = type?.includes('AUTHORIZATION');
        // These concern one group or topic, and other callers are using the client.
        const isSound = isDenied || name === 'KafkaJSGroupCoordinatorNotFound';
        if (client === this.#client && !this.#isClosed && !isSound) {
          client.close();
          this.#client = new Client(this.settings);
          this.#coordinators.clear();
        }
        if (this.#isClosed || isDenied || isLoginRefused(cause) || Date.now() >= deadlineMs)
          throw new LogUnavailable(describeFault(cause) + this.#adviceOn(cause), { cause });
      }
    }
  }

  /** Hanging up is all that a broker does about a client that has these settings wrong. */
  #adviceOn(error: unknown): string {
    if (rootCause(error).name === 'KafkaJSGroupCoordinatorNotFound') return GROUP_ADVICE;
    const hasHungUp = /closed|reset|disconnected/i.test(rootCause(error).message);
    if (!hasHungUp || this.#leaders.size > 0) return '';
    return this.settings.kafka.oauth
      ? ". Check the TLS settings, and that the brokers accept the OAuth token's issuer, audience and scope"
      : '. Check the TLS and SASL settings';
  }
}
