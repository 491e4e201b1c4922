import { describe, expect, it, onTestFinished } from 'vitest';
import { connectRedis } from '../../pipeline/runtime/cluster/redis-connection.ts';
import { TestCluster } from '../cluster/test-cluster.ts';
import { hasCluster } from '../servers/cluster-environment.ts';
import { cellsContract } from './cells.contract.ts';
import { blockOf, fleetInMemory, fleetOn } from './cells-fixture.ts';

async function open() {
  const cluster = new TestCluster({ partitions: 1 });
  const { settings, logger } = cluster;
  const redis = connectRedis(settings, logger);
  onTestFinished(() => cluster.remove().finally(() => redis.disconnect()));
  const { store, cells } = await cluster.open();
  const claim = await store.claim('geofence', 0, () => {});
  return { ...fleetOn(cells, (step) => claim.commit(step, 0)), store, redis, prefix: settings.prefix };
}

describe.skipIf(!hasCluster)('cells in Redis', () => {
  cellsContract(open);

  it('takes no vehicle from a worker that has been replaced', async () => {
    const { cells, place, store } = await open();
    await store.claim('geofence', 0, () => {});
    expect(await place([blockOf({ at: 1 })])).toBe(false);
    expect(await cells.count()).toBe(0);
  });

  it("gives a partition's next worker its vehicles, wherever they are, and no other's", async () => {
    const { place, remove, store } = await open();
    const unplaced = { latitude: Number.NaN, longitude: Number.NaN, signOfLife: 'fault' };
    await place([
      blockOf(
        {},
        { vehicleId: 'sled', latitude: 89 },
        { vehicleId: 'lost', ...unplaced },
        { vehicleId: 'gone' },
      ),
    ]);
    await remove('gone');
    for (const [partition, ids] of [['bus', 'lost', 'sled'], []].entries()) {
      const { saved } = fleetInMemory();
      await store.claim('geofence', partition, (entries) => saved.restore(entries));
      expect(saved.geofencer.vehicles.ids.toSorted()).toEqual(ids);
    }
  });

  it("files vehicles in Redis's own geohash index, and leaves no key of one that is erased", async () => {
    const { place, remove, redis, prefix } = await open();
    await place([blockOf({ latitude: 30.2672, longitude: -97.7431 })]);
    expect((await redis.geohash(`${prefix}:vehicle:cells`, 'bus'))[0]).toMatch(/^9v6kpv/);
    await remove('bus');
    expect([
      ...(await redis.keys(`${prefix}:vehicle:*`)),
      ...(await redis.keys(`${prefix}:state:vehicles:*`)),
    ]).toEqual([]);
  });
});
