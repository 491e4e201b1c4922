import { Redis } from 'ioredis';
import { describe, expect, vi } from 'vitest';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { hasRelease } from './release.ts';
import { upgradeContract } from './upgrade.contract.ts';

describe.skipIf(!hasCluster || !hasRelease)('on a cluster', () => {
  upgradeContract(clusterEnvironment, async ({ environment }) => {
    const redis = new Redis(environment.FENCELINE_REDIS_URL);
    const hasSomeRows = async () =>
      expect(await redis.exists(`${environment.FENCELINE_PREFIX}:vehicle:rows`)).toBe(1);
    await vi.waitFor(hasSomeRows, { timeout: 60_000, interval: 2 }).finally(() => redis.disconnect());
  });
});
