import { setTimeout as sleep } from 'node:timers/promises';
import type { Admin, ConfigEntries } from 'kafkajs';
import type { Topic } from '../../../../schemas/topics.ts';
import { within } from '../../../concurrency/deadline.ts';
import type { Brokers } from './brokers.ts';
import { Client, describeFault, type KafkaFault, rootCause } from './client.ts';
import { kafkajs } from './kafkajs-patches.ts';

const DAY_MS = 24 * 3_600_000;
/** Only closed segments are compacted, and every process reads the catalogue when it starts. */
const COMPACTED_SEGMENT_BYTES = 128 * 2 ** 20;
/** A reader that is away for longer never learns of a deletion. Kafka's default is one day. */
const DELETIONS_KEPT_MS = 30 * DAY_MS;
/** A worker that reads positions again needs the fences as they were, so the catalogue keeps a week of changes. */
export const KEEP_CHANGES = { name: 'min.compaction.lag.ms', value: String(7 * DAY_MS) };
export const OWN_CONFIGS: Partial<Record<Topic, TopicPlan['configs']>> = {
  catalogue: { [KEEP_CHANGES.name]: KEEP_CHANGES.value },
  // An erased vehicle must leave it, however little is written afterwards.
  changelog: { 'max.compaction.lag.ms': String(7 * DAY_MS) },
};
const MAX_REPLICAS = 3;
const CREATE_TIMEOUT_MS = 15_000;
const POLL_MS = 50;
const TOPIC = kafkajs.ConfigResourceTypes.TOPIC;

export interface TopicPlan {
  name: string;
  partitions: number;
  compacted: boolean;
  /** Beside those that all topics get. */
  configs?: Record<string, string>;
}

/** A fault of configuration, which waiting will not mend. */
export class SetUpError extends Error {}

export async function withAdmin<Result>(
  brokers: Brokers,
  use: (admin: Admin) => Promise<Result>,
): Promise<Result> {
  const client = new Client(brokers.settings);
  const admin = client.kafka.admin();
  return within(
    3 * CREATE_TIMEOUT_MS,
    admin.connect().then(() => use(admin)),
  ).finally(() => client.close());
}

/** Creates those that are missing and returns them, once all can be used. One that exists is left as it is. */
export async function createTopics(brokers: Brokers, plans: readonly TopicPlan[]): Promise<TopicPlan[]> {
  const missing = plans.filter(({ name }) => brokers.partitionCount(name) === 0);
  if (missing.length === 0) return [];
  const isCreator = await withAdmin(brokers, async (admin) => {
    const replicationFactor = Math.min(MAX_REPLICAS, (await admin.describeCluster()).brokers.length);
    const topics = missing.map(({ name, partitions, compacted, configs: own }) => {
      const configs = {
        'min.insync.replicas': Math.max(1, replicationFactor - 1),
        'cleanup.policy': compacted ? 'compact' : 'delete',
        ...(compacted && {
          'segment.bytes': COMPACTED_SEGMENT_BYTES,
          'delete.retention.ms': DELETIONS_KEPT_MS,
        }),
        ...own,
      };
      const configEntries = Object.entries(configs).map(([name, value]) => ({ name, value: String(value) }));
      return { topic: name, numPartitions: partitions, replicationFactor, configEntries };
    });
    return admin.createTopics({ topics, timeout: CREATE_TIMEOUT_MS, waitForLeaders: false });
  }).catch(explainRefusal);

  const deadlineMs = Date.now() + CREATE_TIMEOUT_MS;
  for (const { name } of missing) {
    while (brokers.partitionCount(name) === 0) {
      if (Date.now() > deadlineMs) throw brokers.whyLeaderless(name, 0);
      await sleep(POLL_MS);
      await brokers.refresh();
    }
  }
  // A leader answers this once it is ready for records.
  for (const { name } of missing) await brokers.edgeOffsets(name, 'end');
  return isCreator ? missing : [];
}

function explainRefusal(error: unknown): never {
  const { errors = [] } = rootCause(error) as { errors?: (KafkaFault & { topic: string })[] };
  const refusal = errors.find(({ type }) => type !== 'TOPIC_ALREADY_EXISTS');
  if (!refusal) throw new Error(describeFault(error));
  const message = `Kafka would not create the topic ${refusal.topic}: ${refusal.message}`;
  throw refusal.retriable ? new Error(message) : new SetUpError(message);
}

/** Undefined if the account may not read the topic's configuration. */
export async function readConfig(admin: Admin, name: string): Promise<ConfigEntries[] | undefined> {
  try {
    const { resources } = await admin.describeConfigs({
      resources: [{ type: TOPIC, name }],
      includeSynonyms: false,
    });
    return resources[0].configEntries;
  } catch (error) {
    if (rootCause(error).type?.includes('AUTHORIZATION')) return undefined;
    throw error;
  }
}

/** Refuses a topic that someone else made, if Kafka would in time delete what it must keep. */
export function requireCompacted(name: string, config: readonly ConfigEntries[] = []): void {
  if (
    config.some(
      ({ configName, configValue }) => configName === 'cleanup.policy' && configValue.includes('delete'),
    )
  ) {
    throw new SetUpError(
      `Kafka would delete old records of ${name}, which must keep them. Set its cleanup.policy to compact.`,
    );
  }
}

/** Gives `KEEP_CHANGES` to a topic that lacks it, unless someone chose another value. False if Kafka refuses. */
export async function keepChanges(
  admin: Admin,
  name: string,
  config: readonly ConfigEntries[],
): Promise<boolean> {
  const own = config.filter(({ configSource }) => configSource === kafkajs.ConfigSource.TOPIC_CONFIG);
  const current = config.find(({ configName }) => configName === KEEP_CHANGES.name);
  if (current && (own.includes(current) || Number(current.configValue) >= Number(KEEP_CHANGES.value)))
    return true;
  // The request replaces all of the topic's own settings, so it must repeat them.
  const kept = own.map(({ configName, configValue }) => ({ name: configName, value: configValue }));
  const resources = [{ type: TOPIC, name, configEntries: [...kept, KEEP_CHANGES] }];
  return admin.alterConfigs({ resources, validateOnly: false }).then(
    () => true,
    () => false,
  );
}
