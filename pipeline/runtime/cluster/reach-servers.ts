import { setTimeout as sleep } from 'node:timers/promises';
import type { Redis } from 'ioredis';
import type { Logger } from 'pino';
import type { ClusterSettings } from '../../../schemas/settings.ts';
import { Brokers } from './kafka/brokers.ts';
import { isLoginRefused } from './kafka/client.ts';
import { SetUpError, type TopicPlan } from './kafka/create-topics.ts';
import { type FirstStart, settleFirstStarts } from './kafka/first-start.ts';
import { KafkaLog } from './kafka/kafka-log.ts';
import { type ClusterLayout, raiseFormat, settleLayout } from './kafka/layout.ts';
import { Producer } from './kafka/producer.ts';
import { topicNames } from './kafka/topic-names.ts';
import { connectRedis } from './redis-connection.ts';
import { unsafeSettings } from './redis-health.ts';

const RETRY_DELAY_MS = 500;
const REMIND_MS = 15_000;

export interface Servers {
  redis: Redis;
  brokers: Brokers;
  producer: Producer;
  layout: ClusterLayout;
  created: TopicPlan[];
  /** About settings of Kafka and Redis that put data at risk. */
  warnings: string[];
  /** Call it before the format is raised. The first call on a users' topic counts as the first start on it. */
  openLog(): Promise<KafkaLog>;
  /** Records in the layout, durably, that the data now has this storage format. */
  raiseFormat(format: number): Promise<void>;
  close(): void;
}

/** Connects to Redis and Kafka, waiting up to `patienceMs` for one that is absent, and creates missing topics. */
export async function reachServers(
  settings: ClusterSettings,
  logger: Logger,
  patienceMs: number,
): Promise<Servers> {
  const redis = connectRedis(settings, logger);
  const brokers = new Brokers(settings, Object.values(topicNames(settings)), logger);
  const producer = new Producer(brokers);
  const close = (): void => {
    producer.close();
    brokers.close();
    redis.disconnect();
  };
  try {
    await waitFor('Redis', () => redis.ping(), logger, patienceMs);
    const settled = await waitFor('Kafka', () => settleLayout(brokers, producer), logger, patienceMs);
    return {
      redis,
      brokers,
      producer,
      ...settled,
      warnings: [...settled.warnings, ...(await unsafeSettings(redis))],
      async openLog(): Promise<KafkaLog> {
        const settle = (): Promise<Map<string, FirstStart>> =>
          settleFirstStarts(brokers, producer, settled.layout);
        return new KafkaLog(
          brokers,
          producer,
          settled.layout,
          await waitFor('Kafka', settle, logger, patienceMs),
        );
      },
      raiseFormat: (format) => raiseFormat(brokers, producer, settled.layout, format),
      close,
    };
  } catch (error) {
    close();
    throw error;
  }
}

async function waitFor<Result>(
  server: string,
  attempt: () => Promise<Result>,
  logger: Logger,
  patienceMs: number,
): Promise<Result> {
  const deadlineMs = Date.now() + patienceMs;
  for (let remindAtMs = 0; ; await sleep(RETRY_DELAY_MS)) {
    try {
      return await attempt();
    } catch (cause) {
      const error = cause as Error;
      if (error instanceof SetUpError) throw error;
      if (isRefusal(error) || Date.now() > deadlineMs)
        throw new Error(`Cannot use ${server}. ${error.message}`);
      if (Date.now() < remindAtMs) continue;
      logger.warn(`Waiting for ${server}. ${error.message}`);
      remindAtMs = Date.now() + REMIND_MS;
    }
  }
}

/** The server is there, and the settings are wrong. */
function isRefusal(error: Error): boolean {
  return isLoginRefused(error) || /WRONGPASS|NOAUTH|NOPERM|certificate/.test(error.message);
}
