import { pino } from 'pino';
import { describe, expect, it, onTestFinished } from 'vitest';
import { RedisCells } from '../../pipeline/runtime/cluster/redis-cells.ts';
import { connectRedis } from '../../pipeline/runtime/cluster/redis-connection.ts';
import type { ClusterSettings } from '../../schemas/settings.ts';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { blockOf, cellsContract } from './cells.contract.ts';

function open() {
  const { FENCELINE_REDIS_URL: redisUrl, FENCELINE_PREFIX: prefix } = clusterEnvironment();
  const settings = { redisUrl, prefix } as ClusterSettings;
  const redis = connectRedis(settings, pino({ level: 'silent' }));
  onTestFinished(async () => {
    const keys = await redis.keys(`${prefix}:*`);
    if (keys.length > 0) await redis.del(keys);
    redis.disconnect();
  });
  return new RedisCells(redis, settings);
}

describe.skipIf(!hasCluster)('cells in Redis', () => {
  cellsContract(open);

  it('keeps a vehicle erased when a thawed worker writes its old block', async () => {
    const cells = open();
    const [before, after] = [blockOf({ at: 1 }), blockOf({ at: 2 })];
    await cells.place([before]);
    await cells.remove('bus');
    await cells.place([before]);
    expect(await cells.count()).toBe(0);

    await cells.place([after]);
    await cells.remove('bus');
    await cells.place([after]);
    expect(await cells.count()).toBe(1);
  });
});
