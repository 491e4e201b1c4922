import { randomBytes } from 'node:crypto';
import { Redis } from 'ioredis';
import { type Admin, Kafka, logLevel } from 'kafkajs';
import type { Alert } from '../schemas/alert.ts';
import type { Variables } from './fenceline.ts';

const ADDRESSES = ['FENCELINE_KAFKA_BROKERS', 'FENCELINE_REDIS_URL', 'FENCELINE_ELASTICSEARCH_URL'];

/** A deployment with a random prefix, on the servers that the environment names. Its data is deleted afterwards. */
export class ClusterDeployment {
  readonly prefix = `bench-${randomBytes(4).toString('hex')}`;
  readonly variables: Variables = { FENCELINE_PREFIX: this.prefix };
  readonly kafka: Kafka;
  readonly admin: Admin;

  private constructor() {
    for (const name of ADDRESSES) this.variables[name] = process.env[name] as string;
    this.kafka = new Kafka({
      brokers: this.variables.FENCELINE_KAFKA_BROKERS.split(','),
      logLevel: logLevel.NOTHING,
    });
    this.admin = this.kafka.admin();
  }

  /** False, with a note that says so, if the environment names no servers. */
  static isPossible(): boolean {
    const hasServers = ADDRESSES.every((name) => process.env[name]);
    if (!hasServers) console.log(`Skipped: set ${ADDRESSES.join(', ')}.`);
    return hasServers;
  }

  static async use<Result>(work: (deployment: ClusterDeployment) => Promise<Result>): Promise<Result> {
    const deployment = new ClusterDeployment();
    await deployment.admin.connect();
    try {
      return await work(deployment);
    } finally {
      await deployment.#remove();
    }
  }

  withRoles(roles: string): Variables {
    return { ...this.variables, FENCELINE_ROLES: roles };
  }

  /** How many records each partition of a topic has been given. */
  async recordCounts(topic: string): Promise<number[]> {
    return (await this.admin.fetchTopicOffsets(`${this.prefix}.${topic}`)).map(({ high }) => Number(high));
  }

  /** Reads the alerts topic from its start with a plain client, until the returned function is called. */
  async consumeAlerts(onAlert: (alert: Alert, writtenAtMs: number) => void): Promise<() => Promise<void>> {
    const consumer = this.kafka.consumer({ groupId: `${this.prefix}.reader`, maxWaitTimeInMs: 500 });
    await consumer.subscribe({ topic: `${this.prefix}.alerts`, fromBeginning: true });
    await consumer.run({
      autoCommit: false,
      async eachBatch({ batch }): Promise<void> {
        for (const { value, timestamp } of batch.messages)
          onAlert(JSON.parse(String(value)), Number(timestamp));
      },
    });
    return () => consumer.disconnect();
  }

  async elasticsearch<Answer>(method: string, path: string, body?: string | Buffer): Promise<Answer> {
    const headers = { 'content-type': 'application/json' };
    const response = await fetch(this.variables.FENCELINE_ELASTICSEARCH_URL + path, {
      method,
      headers,
      body,
    });
    if (!response.ok) throw new Error(`Elasticsearch answered ${response.status}: ${await response.text()}`);
    return (await response.json()) as Answer;
  }

  async #remove(): Promise<void> {
    const topics = (await this.admin.listTopics()).filter((topic) => topic.startsWith(`${this.prefix}.`));
    await this.admin.deleteTopics({ topics, timeout: 30_000 });
    await this.admin.disconnect();
    const redis = new Redis(this.variables.FENCELINE_REDIS_URL);
    for await (const keys of redis.scanStream({ match: `*${this.prefix}*`, count: 5000 })) {
      if (keys.length > 0) await redis.unlink(keys);
    }
    redis.disconnect();
    const indices = Object.keys(await this.elasticsearch<object>('GET', `/${this.prefix}-*/_alias`));
    if (indices.length > 0) await this.elasticsearch('DELETE', `/${indices.join()}`);
    // There are none if nothing was archived.
    await this.elasticsearch('DELETE', `/_index_template/${this.prefix}-*`).catch(() => {});
  }
}
