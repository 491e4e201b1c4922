import type { Logger } from 'pino';
import { FORMAT_VERSION } from '../../../schemas/format.ts';
import { type ClusterSettings, ROLES, type Role } from '../../../schemas/settings.ts';
import { finishWithin } from '../../concurrency/deadline.ts';
import type { Stop } from '../../ports/log.ts';
import type { Health, Runtime } from '../../ports/runtime.ts';
import { BullJobs } from './bull-jobs.ts';
import { Changelog } from './changelog/changelog.ts';
import { ElasticHistory } from './elastic/elastic-history.ts';
import { upgradeFormat1 } from './format-1.ts';
import { type Brokers, NO_LEADER } from './kafka/brokers.ts';
import { raiseFormat } from './kafka/layout.ts';
import { topicNames } from './kafka/topic-names.ts';
import { reachServers } from './reach-servers.ts';
import { RedisCells } from './redis-cells.ts';
import { redisKey } from './redis-connection.ts';
import { RedisStore } from './redis-store.ts';

const CHECK_TIMEOUT_MS = 3000;
const LAST_WRITES_MS = 1000;

/** Waits for Kafka and Redis, and creates missing topics. Elasticsearch may come later: only history needs it. */
export async function openCluster(
  settings: ClusterSettings,
  logger: Logger,
  roles: readonly Role[] = ROLES,
): Promise<Runtime> {
  const servers = await reachServers(settings, logger, Number.POSITIVE_INFINITY);
  const { redis, brokers, producer, layout, created, warnings } = servers;
  if (created.length > 0)
    logger.info(`Created the Kafka topics ${created.map(({ name }) => name).join(', ')}`);
  for (const warning of warnings) logger.warn(warning);

  const log = await servers.openLog();
  const endOffset = async (): Promise<number> =>
    (await brokers.edgeOffsets(log.nameOf('changelog'), 'end'))[0];
  const changelog = new Changelog({ redis, log, endOffset, settings, logger });
  const store = new RedisStore(redis, settings, log, changelog);
  let stopChangelog: Stop | undefined;
  try {
    stopChangelog = await changelog.start();
    await upgradeFormat1({ redis, log, store, settings }, logger);
    await raiseFormat(brokers, producer, layout, FORMAT_VERSION);
  } catch (error) {
    await stopChangelog?.();
    servers.close();
    throw error;
  }
  // A process that only archives is busy with nothing else.
  const history = new ElasticHistory(settings, logger, {
    givesWay: roles.some((role) => role !== 'archive'),
  });
  const jobs = new BullJobs(settings, logger);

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
        probe('kafka', async () => {
          await requireLeaders(brokers);
          loss = await log.losses.problem();
        }),
        probe('redis', async () => {
          // A write, which a replica, a full Redis and a user without the right all refuse.
          await redis.set(redisKey(settings, 'probe'), '', 'PX', CHECK_TIMEOUT_MS);
          changelog.requireWhole();
        }),
        history.check(),
      ]);
      return loss ? [...healths, loss] : healths;
    },
    async close(): Promise<void> {
      await stopChangelog();
      await Promise.allSettled([log.close(), jobs.close()]);
      // The answer comes after those of the outboxes' last drains, which nothing else waits for.
      await Promise.allSettled([finishWithin(LAST_WRITES_MS, redis.ping()), history.close()]);
      servers.close();
    },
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
