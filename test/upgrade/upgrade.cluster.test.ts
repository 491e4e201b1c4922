import { Redis } from 'ioredis';
import { describe, expect, vi } from 'vitest';
import { deleteRedisKeys } from '../cluster/delete-redis-keys.ts';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { tell } from '../servers/redis.ts';
import { hasRelease } from './release.ts';
import { upgradeContract } from './upgrade.contract.ts';

describe.skipIf(!hasCluster || !hasRelease)('on a cluster', () => {
  upgradeContract(
    clusterEnvironment,
    async ({ environment }) => {
      const redis = new Redis(environment.FENCELINE_REDIS_URL);
      const hasSomeRows = async () =>
        expect(await redis.exists(`${environment.FENCELINE_PREFIX}:vehicle:rows`)).toBe(1);
      await vi.waitFor(hasSomeRows, { timeout: 60_000, interval: 2 }).finally(() => redis.disconnect());
    },
    emptyRedis,
  );
});

/** So all that the release stored has to come back from the changelog. */
async function emptyRedis(server) {
  const { FENCELINE_REDIS_URL: redisUrl, FENCELINE_PREFIX: prefix } = server.environment;
  const isCopied = async () =>
    expect(await tell(redisUrl, ['EXISTS', `${prefix}:changelog:backlog`])).toBe(0);
  await vi.waitFor(isCopied, { timeout: 60_000 });
  await server.stop();
  await deleteRedisKeys({ redisUrl, prefix });
  await server.start();
  await server.settle();
}
