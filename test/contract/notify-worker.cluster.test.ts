import { describe } from 'vitest';
import { BullJobs } from '../../pipeline/runtime/cluster/bull-jobs.ts';
import { connectRedis } from '../../pipeline/runtime/cluster/redis-connection.ts';
import { RedisStore } from '../../pipeline/runtime/cluster/redis-store.ts';
import type { ClusterSettings } from '../../schemas/settings.ts';
import { deleteRedisKeys } from '../cluster/delete-redis-keys.ts';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { silent } from './jobs-fixtures.ts';
import { notifyRecipientsContract } from './notify-recipients.contract.ts';
import { notifyWorkerContract } from './notify-worker.contract.ts';

describe.skipIf(!hasCluster)('the notify worker, on Redis', () => {
  const open = async () => {
    const { FENCELINE_REDIS_URL: redisUrl, FENCELINE_PREFIX: prefix } = clusterEnvironment();
    const settings = { redisUrl, prefix } as ClusterSettings;
    const redis = connectRedis(settings, silent);
    const jobs = new BullJobs(settings, silent);
    const close = async () => {
      await jobs.close();
      redis.disconnect();
      await deleteRedisKeys(settings);
    };
    // The worker publishes nothing, so the store needs no log.
    return { store: new RedisStore(redis, settings, undefined as never, silent), jobs, close };
  };
  notifyWorkerContract(open);
  notifyRecipientsContract(open);
});
