import { type ElasticsearchServer, startElasticsearch } from './elasticsearch.ts';
import { type KafkaNodes, type KafkaServer, startKafka, startThreeKafkas } from './kafka.ts';
import { type RedisServer, startRedis } from './redis.ts';
import type { ServerVariables } from './server-variables.ts';

export interface Cluster {
  readonly kafka: KafkaServer | KafkaNodes;
  readonly redis: RedisServer;
  readonly elasticsearch: ElasticsearchServer;
  readonly variables: ServerVariables;
  /** Kills all three and deletes their data. */
  remove(): Promise<void>;
}

/** All three servers, for a test that must break or secure them and so cannot share the suite's. */
export async function startCluster(
  options: { secured?: boolean; heapMegabytes?: number; threeBrokers?: boolean } = {},
): Promise<Cluster> {
  const startBrokers = options.threeBrokers ? startThreeKafkas : startKafka;
  const starts = [startBrokers(options), startRedis(options), startElasticsearch(options)] as const;
  const remove = async (): Promise<void> => {
    for (const start of await Promise.allSettled(starts)) {
      if (start.status === 'fulfilled') await start.value.remove();
    }
  };
  try {
    const [kafka, redis, elasticsearch] = await Promise.all(starts);
    const variables = {
      FENCELINE_KAFKA_BROKERS: kafka.brokers,
      FENCELINE_REDIS_URL: redis.url,
      FENCELINE_ELASTICSEARCH_URL: elasticsearch.url,
    };
    return { kafka, redis, elasticsearch, variables, remove };
  } catch (error) {
    await remove();
    throw error;
  }
}
