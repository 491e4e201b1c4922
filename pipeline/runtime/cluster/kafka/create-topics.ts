import { setTimeout as sleep } from 'node:timers/promises';
import { LIMITS } from '../../../../schemas/limits.ts';
import type { Brokers } from './brokers.ts';
import { edgeOffsets } from './offsets.ts';
import { errorOfCode, exchange, withErrorCodes } from './protocol.ts';

/** The largest body, with room for what is added to it on the way. */
const MAX_RECORD_BYTES = LIMITS.bodyBytes * 1.5;
/** Only closed segments are compacted, and every process reads the catalogue when it starts. */
const COMPACTED_SEGMENT_BYTES = 128 * 2 ** 20;
/** A reader that is away for longer never learns of a deletion. Kafka's default is one day. */
const DELETIONS_KEPT_MS = 30 * 24 * 3_600_000;
const MAX_REPLICAS = 3;
const CREATE_TIMEOUT_MS = 15_000;
const POLL_MS = 50;
const TOPIC_RESOURCE = 2;

export interface TopicPlan {
  name: string;
  partitions: number;
  compacted: boolean;
}

/** A fault of configuration, which waiting will not mend. */
export class SetUpError extends Error {}

interface CreateAnswer {
  topicErrors: { topic: string; errorCode: number; errorMessage: string | null }[];
}

/** Creates those that are missing and returns them, once all can be used. One that exists is left as it is. */
export async function createTopics(brokers: Brokers, plans: readonly TopicPlan[]): Promise<TopicPlan[]> {
  const missing = plans.filter(({ name }) => brokers.partitionCount(name) === 0);
  if (missing.length === 0) return [];
  const replicationFactor = Math.min(MAX_REPLICAS, brokers.count);
  const topics = missing.map(({ name, partitions, compacted }) => {
    const configs = {
      'max.message.bytes': MAX_RECORD_BYTES,
      'min.insync.replicas': Math.max(1, replicationFactor - 1),
      'cleanup.policy': compacted ? 'compact' : 'delete',
      ...(compacted && {
        'segment.bytes': COMPACTED_SEGMENT_BYTES,
        'delete.retention.ms': DELETIONS_KEPT_MS,
      }),
    };
    const configEntries = Object.entries(configs).map(([key, value]) => ({
      name: key,
      value: String(value),
    }));
    return { topic: name, numPartitions: partitions, replicationFactor, configEntries };
  });
  const question = exchange<CreateAnswer>('CreateTopics', { topics, timeout: CREATE_TIMEOUT_MS });
  const { topicErrors } = await brokers.askController(withErrorCodes(question), CREATE_TIMEOUT_MS);
  for (const { topic, errorCode, errorMessage } of topicErrors) {
    const refusal = errorCode === 0 ? undefined : errorOfCode(errorCode);
    if (!refusal || refusal.type === 'TOPIC_ALREADY_EXISTS') continue;
    const message = `Kafka would not create the topic ${topic}: ${errorMessage ?? refusal.message}`;
    throw refusal.retriable ? new Error(message) : new SetUpError(message);
  }
  await untilUsable(brokers, missing);
  return missing.filter(({ name }) =>
    topicErrors.some(({ topic, errorCode }) => topic === name && errorCode === 0),
  );
}

async function untilUsable(brokers: Brokers, plans: readonly TopicPlan[]): Promise<void> {
  const deadlineMs = Date.now() + CREATE_TIMEOUT_MS;
  for (const { name } of plans) {
    while (brokers.partitionCount(name) === 0) {
      if (Date.now() > deadlineMs) throw brokers.whyLeaderless(name, 0);
      await sleep(POLL_MS);
      await brokers.refresh();
    }
  }
  await Promise.all(plans.map(({ name }) => edgeOffsets(brokers, name, 'end')));
}

interface ConfigsAnswer {
  resources: { resourceName: string; configEntries: { configValue: string }[] }[];
}

/** Refuses a topic that someone else made, if Kafka would in time delete what it must keep. */
export async function requireCompacted(brokers: Brokers, names: readonly string[]): Promise<void> {
  const resources = names.map((name) => ({ type: TOPIC_RESOURCE, name, configNames: ['cleanup.policy'] }));
  // An account that may not read configurations gets no entries, and so no verdict.
  const answer = await brokers.askAny(
    withErrorCodes(exchange<ConfigsAnswer>('DescribeConfigs', { resources })),
  );
  for (const { resourceName, configEntries } of answer.resources) {
    if (configEntries.some(({ configValue }) => configValue.includes('delete'))) {
      throw new SetUpError(
        `Kafka would delete old records of ${resourceName}, which must keep them. Set its cleanup.policy to compact.`,
      );
    }
  }
}
