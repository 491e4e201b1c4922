import type { Logger } from 'pino';
import { FORMAT_VERSION } from '../../../schemas/format.ts';
import type { ClusterSettings } from '../../../schemas/settings.ts';
import type { Health, Runtime } from '../../ports/runtime.ts';
import { BullJobs } from './bull-jobs.ts';
import { ElasticHistory } from './elastic/elastic-history.ts';
import { upgradeFormat1 } from './format-1.ts';
import { type Brokers, NO_LEADER } from './kafka/brokers.ts';
import { KafkaLog } from './kafka/kafka-log.ts';
import { raiseFormat } from './kafka/layout.ts';
import { topicNames } from './kafka/topic-names.ts';
import { finishWithin } from './kafka/wakeup.ts';
import { reachServers, type Servers } from './reach-servers.ts';
import { RedisCells } from './redis-cells.ts';
import { describeLoss, markRedis } from './redis-health.ts';
import { RedisStore } from './redis-store.ts';

const CHECK_TIMEOUT_MS = 3000;
const LOSS_CHECK_INTERVAL_MS = 10_000;
const LAST_WRITES_MS = 1000;

/** Waits for Kafka and Redis, and creates missing topics. Elasticsearch may come later: only history needs it. */
export async function openCluster(settings: ClusterSettings, logger: Logger): Promise<Runtime> {
  const servers = await reachServers(settings, logger, Number.POSITIVE_INFINITY);
  const { redis, brokers, producer, layout, created, warnings } = servers;
  if (created.length > 0)
    logger.info(`Created the Kafka topics ${created.map(({ name }) => name).join(', ')}`);
  for (const warning of warnings) logger.warn(warning);

  const log = new KafkaLog(brokers, producer, layout);
  const store = new RedisStore(redis, settings, log);
  try {
    await upgradeFormat1({ redis, log, store, settings }, logger);
    await raiseFormat(brokers, producer, layout, FORMAT_VERSION);
  } catch (error) {
    servers.close();
    throw error;
  }
  const history = new ElasticHistory(settings, logger);
  const jobs = new BullJobs(settings, logger);
  const findLoss = lossFinder(servers, settings, logger);
  const lookForLoss = (): Promise<unknown> => findLoss().catch(() => {});
  const timer = setInterval(lookForLoss, LOSS_CHECK_INTERVAL_MS).unref();
  await lookForLoss();

  return {
    name: 'cluster',
    log,
    store,
    cells: new RedisCells(redis, settings),
    history,
    jobs,
    async check(): Promise<Health[]> {
      let loss: Health | undefined;
      const healths = await Promise.all([
        probe('kafka', () => requireLeaders(brokers)),
        probe('redis', async () => {
          loss = await findLoss();
        }),
        history.check(),
      ]);
      return loss ? [...healths, loss] : healths;
    },
    async close(): Promise<void> {
      clearInterval(timer);
      await Promise.allSettled([log.close(), jobs.close()]);
      // The answer comes after those of the outboxes' last drains, which nothing else waits for.
      await Promise.allSettled([finishWithin(LAST_WRITES_MS, redis.ping()), history.close()]);
      servers.close();
    },
  };
}

/** Each loss is logged once. */
function lossFinder(
  { redis, layout }: Servers,
  settings: ClusterSettings,
  logger: Logger,
): () => Promise<Health | undefined> {
  let logged: string | undefined;
  return async () => {
    const loss = describeLoss(await markRedis(redis, settings), layout.redisMark, Date.now());
    if (loss && loss.problem !== logged) logger.error(loss.problem);
    logged = loss?.problem;
    return loss;
  };
}

async function requireLeaders(brokers: Brokers): Promise<void> {
  await brokers.refresh();
  for (const topic of Object.values(topicNames(brokers.settings))) {
    const leaderless = brokers
      .partitionsOf(topic)
      .find((partition) => brokers.leaderOf(topic, partition) === NO_LEADER);
    if (leaderless !== undefined) throw brokers.whyLeaderless(topic, leaderless);
  }
}

async function probe(name: string, ask: () => Promise<void>): Promise<Health> {
  let health: Health = { name, problem: `No answer within ${CHECK_TIMEOUT_MS / 1000} s` };
  const asked = ask().then(
    () => {
      health = { name };
    },
    (error: Error) => {
      health = { name, problem: error.message };
    },
  );
  await finishWithin(CHECK_TIMEOUT_MS, asked);
  return health;
}
