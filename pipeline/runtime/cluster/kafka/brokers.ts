import type { Logger } from 'pino';
import type { ClusterSettings } from '../../../../schemas/settings.ts';
import { BrokerLink } from './broker-link.ts';
import { type Exchange, errorOfCode, exchange, withErrorCodes } from './protocol.ts';
import { sharedCall } from './shared-call.ts';

/** How soon added partitions and moved leaders are noticed when nothing fails. */
const REFRESH_INTERVAL_MS = 10_000;
const REPEAT_WARNING_MS = 30_000;

interface Metadata {
  brokers: { nodeId: number; host: string; port: number }[];
  controllerId: number;
  topicMetadata: {
    topic: string;
    topicErrorCode: number;
    partitionMetadata: { partitionId: number; leader: number }[];
  }[];
}

/** Knows which broker leads each partition of our topics, and carries the requests that are answered at once. */
export class Brokers {
  readonly settings: ClusterSettings;
  readonly logger: Logger;
  readonly #topics: readonly string[];
  readonly #links = new Map<string, BrokerLink>();
  readonly #coordinators = new Map<string, string>();
  readonly #warnedAtMs = new Map<string, number>();
  readonly #timer: NodeJS.Timeout;
  readonly #leaders = new Map<string, (string | undefined)[]>();
  readonly #topicErrors = new Map<string, number>();
  #addresses: string[] = [];
  #controller: string | undefined;
  #lastToAnswer: string | undefined;
  #isClosed = false;

  constructor(settings: ClusterSettings, topics: readonly string[], logger: Logger) {
    this.settings = settings;
    this.logger = logger;
    this.#topics = topics;
    this.#timer = setInterval(() => this.refreshQuietly(), REFRESH_INTERVAL_MS).unref();
  }

  get count(): number {
    return this.#addresses.length;
  }

  readonly refresh = sharedCall(async (): Promise<void> => {
    const question = exchange<Metadata>('Metadata', { topics: this.#topics, allowAutoTopicCreation: false });
    const { brokers, controllerId, topicMetadata } = await this.askAny(withErrorCodes(question));
    const addresses = new Map(brokers.map(({ nodeId, host, port }) => [nodeId, `${host}:${port}`]));
    this.#addresses = [...addresses.values()];
    this.#controller = addresses.get(controllerId);
    for (const { topic, topicErrorCode, partitionMetadata } of topicMetadata) {
      // A broker that has just started may not know a topic yet: it keeps its partitions, with no leaders.
      const leaders = new Array<string | undefined>(this.partitionCount(topic)).fill(undefined);
      if (topicErrorCode === 0) leaders.length = partitionMetadata.length;
      for (const { partitionId, leader } of partitionMetadata) leaders[partitionId] = addresses.get(leader);
      this.#leaders.set(topic, leaders);
      this.#topicErrors.set(topic, topicErrorCode);
    }
  });

  /** For callers that are about to try again anyway, and will meet the same fault. */
  refreshQuietly(): Promise<void> {
    return this.refresh().catch(() => {});
  }

  /** 0 for a topic that has never been seen. */
  partitionCount(topic: string): number {
    return this.#leaders.get(topic)?.length ?? 0;
  }

  partitionsOf(topic: string): number[] {
    return Array.from({ length: this.partitionCount(topic) }, (_, partition) => partition);
  }

  leaderOf(topic: string, partition: number): string | undefined {
    return this.#leaders.get(topic)?.[partition];
  }

  whyLeaderless(topic: string, partition: number): Error {
    const code = this.#topicErrors.get(topic);
    const reason = code ? errorOfCode(code).message : `partition ${partition} has no leader`;
    return new Error(`Kafka topic ${topic}: ${reason}`);
  }

  async ask<Answer>(address: string, question: Exchange<Answer>, holdMs = 0): Promise<Answer> {
    if (this.#isClosed) throw new Error('The connection to Kafka has been closed');
    const link = this.#links.get(address) ?? this.openLink(address);
    this.#links.set(address, link);
    return link.send(question, holdMs);
  }

  async askAny<Answer>(question: Exchange<Answer>): Promise<Answer> {
    let failure: unknown;
    for (const address of new Set([this.#lastToAnswer, ...this.#addresses, ...this.settings.kafka.brokers])) {
      if (address === undefined) continue;
      try {
        const answer = await this.ask(address, question);
        this.#lastToAnswer = address;
        return answer;
      } catch (error) {
        failure ??= error;
      }
    }
    throw failure;
  }

  askController<Answer>(question: Exchange<Answer>, holdMs: number): Promise<Answer> {
    return this.#controller ? this.ask(this.#controller, question, holdMs) : this.askAny(question);
  }

  async coordinatorOf(groupId: string): Promise<string> {
    const known = this.#coordinators.get(groupId);
    if (known) return known;
    const { coordinator } = await this.askAny(
      exchange<{ coordinator: { host: string; port: number } }>('GroupCoordinator', { groupId }),
    );
    const address = `${coordinator.host}:${coordinator.port}`;
    this.#coordinators.set(groupId, address);
    return address;
  }

  forgetCoordinator(groupId: string): void {
    this.#coordinators.delete(groupId);
  }

  /** The caller closes it. */
  openLink(address: string): BrokerLink {
    return new BrokerLink(address, this.settings);
  }

  /** Logs a fault that is being retried. Many loops meet the same one, many times a second. */
  warn(error: unknown): void {
    const { message } = error as Error;
    const nowMs = Date.now();
    for (const [text, atMs] of this.#warnedAtMs) {
      if (nowMs - atMs > REPEAT_WARNING_MS) this.#warnedAtMs.delete(text);
    }
    if (this.#isClosed || this.#warnedAtMs.has(message)) return;
    this.#warnedAtMs.set(message, nowMs);
    this.logger.warn(`${message} (trying again)`);
  }

  close(): void {
    this.#isClosed = true;
    clearInterval(this.#timer);
    for (const link of this.#links.values()) link.close();
  }
}
