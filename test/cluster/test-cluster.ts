import { Redis } from 'ioredis';
import kafkajs, { type Admin, type KafkaConfig } from 'kafkajs';
import { type Logger, pino } from 'pino';
import type { Runtime } from '../../pipeline/ports/runtime.ts';
import { openCluster } from '../../pipeline/runtime/cluster/open-cluster.ts';
import type { ClusterSettings } from '../../schemas/settings.ts';
import { clusterEnvironment } from '../servers/cluster-environment.ts';
import { deleteRedisKeys } from './delete-redis-keys.ts';

/** A prefix of its own on the suite's servers, or on those given, with plain clients to look behind the runtime. */
export class TestCluster {
  readonly settings: ClusterSettings;
  /** All that the runtimes have logged, at every level. */
  readonly lines: string[] = [];
  readonly logger: Logger = pino({ level: 'trace' }, { write: (line: string) => this.lines.push(line) });
  readonly kafka: InstanceType<typeof kafkajs.Kafka>;
  readonly #runtimes = new Set<Runtime>();

  constructor(changes: { redisUrl?: string; partitions?: number; kafka?: KafkaConfig } = {}) {
    const variables = clusterEnvironment();
    const brokers = (changes.kafka?.brokers as string[]) ?? variables.FENCELINE_KAFKA_BROKERS.split(',');
    this.settings = {
      prefix: variables.FENCELINE_PREFIX,
      kafka: {
        brokers,
        tls: false,
        partitions: changes.partitions ?? 3,
        sessionTimeoutMs: 6000,
        topicNames: {},
      },
      redisUrl: changes.redisUrl ?? variables.FENCELINE_REDIS_URL,
      elasticsearchUrl: variables.FENCELINE_ELASTICSEARCH_URL,
      indexPeriod: 'month',
    };
    this.kafka = new kafkajs.Kafka({ brokers, logLevel: kafkajs.logLevel.NOTHING, ...changes.kafka });
  }

  /** Each runtime stands for a process. */
  async open(): Promise<Runtime> {
    const runtime = await openCluster(this.settings, this.logger);
    this.#runtimes.add(runtime);
    return runtime;
  }

  async close(runtime: Runtime): Promise<void> {
    if (this.#runtimes.delete(runtime)) await runtime.close();
  }

  async closeAll(): Promise<void> {
    await Promise.all([...this.#runtimes].map((runtime) => this.close(runtime)));
  }

  async withAdmin<Result>(use: (admin: Admin) => Promise<Result>): Promise<Result> {
    const admin = this.kafka.admin();
    await admin.connect();
    await admin.listTopics();
    return use(admin).finally(() => admin.disconnect());
  }

  async withRedis<Result>(use: (redis: Redis) => Promise<Result>): Promise<Result> {
    const redis = new Redis(this.settings.redisUrl);
    return use(redis).finally(() => redis.disconnect());
  }

  emptyRedis(): Promise<void> {
    return deleteRedisKeys(this.settings);
  }

  /** Deletes this prefix's topics alone, and with them its groups' offsets. */
  emptyKafka(): Promise<void> {
    return this.withAdmin(async (admin) => {
      const ours = async (): Promise<string[]> =>
        (await admin.listTopics()).filter((topic) => topic.startsWith(this.settings.prefix));
      const topics = await ours();
      if (topics.length > 0) await admin.deleteTopics({ topics, timeout: 30_000 });
      while ((await ours()).length > 0);
    });
  }

  async remove(): Promise<void> {
    await this.closeAll();
    await Promise.all([this.emptyRedis(), this.emptyKafka()]);
  }
}
