import { Redis } from 'ioredis';
import { Kafka, logLevel } from 'kafkajs';

/** Deletes the topics, keys and indices under a test's prefix, so that long-lived servers do not fill up. */
export async function removeDeployment(environment: Record<string, string>) {
  const prefix = environment.FENCELINE_PREFIX;
  await Promise.all([
    removeTopics(environment.FENCELINE_KAFKA_BROKERS.split(','), prefix),
    removeKeys(environment.FENCELINE_REDIS_URL, prefix),
    removeIndices(environment.FENCELINE_ELASTICSEARCH_URL, prefix),
  ]);
}

async function removeTopics(brokers: string[], prefix: string) {
  const admin = new Kafka({ brokers, logLevel: logLevel.NOTHING }).admin();
  await admin.connect();
  const topics = (await admin.listTopics()).filter((topic) => topic.startsWith(`${prefix}.`));
  if (topics.length > 0) await admin.deleteTopics({ topics, timeout: 30_000 });
  await admin.disconnect();
}

async function removeKeys(url: string, prefix: string) {
  const redis = new Redis(url);
  for await (const keys of redis.scanStream({ match: `*${prefix}*`, count: 5000 })) {
    if (keys.length > 0) await redis.unlink(keys);
  }
  redis.disconnect();
}

async function removeIndices(url: string, prefix: string) {
  const indices = Object.keys(await (await fetch(`${url}/${prefix}-*/_alias`)).json());
  if (indices.length > 0) await (await fetch(`${url}/${indices.join()}`, { method: 'DELETE' })).text();
  await (await fetch(`${url}/_index_template/${prefix}-*`, { method: 'DELETE' })).text();
}
