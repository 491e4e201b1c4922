import { readdirSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { eventually } from '../harness.ts';
import { startElasticProxy } from './elastic-proxy.ts';
import {
  expectFlow,
  expectSame,
  expectUndisturbed,
  startRun,
  storedOn,
  undisturbedRun,
} from './fault-run.ts';
import { seeded } from './seed.ts';
import { SILENT_SECONDS } from './traffic.ts';

/** Faults of Kafka, Redis and Elasticsearch. */
export function serverFaults(cluster) {
  test.each(['kafka', 'redis'])(
    '%s is stopped for a while, and absent when a process starts',
    async (name) => {
      const run = await startRun(cluster.deploy());
      await cluster[name].stop();
      const newcomer = await run.prepareProcess();
      const starting = newcomer.start();
      await Promise.all([
        eventually(() => /Waiting for/.test(newcomer.output)),
        sleep(1000 * SILENT_SECONDS),
      ]);
      expect((await run.api.request('GET', '/readyz')).status).toBe(503);
      await Promise.all([cluster[name].start(), starting]);
      await expectUndisturbed(run);
    },
  );

  test('alerts flow while Elasticsearch is stopped, and a process starts without it', async () => {
    const run = await startRun(cluster.deploy());
    await cluster.elasticsearch.stop();
    await expectFlow(run);
    expect(await run.api.stop()).toBe(0);
    await run.api.start();
    await expectFlow(run);
    expect((await run.api.request('GET', '/readyz')).status).toBe(200);
    expect((await run.api.request('GET', '/v1/positions')).status).toBe(503);
    expect((await run.api.get('/v1/status')).problems).toMatchObject([{ name: 'elasticsearch' }]);
    await cluster.elasticsearch.start();
    await expectUndisturbed(run);
  });

  test('Elasticsearch answers 429, and refuses one document for good', async () => {
    const proxy = await startElasticProxy(cluster.elasticsearch.url);
    onTestFinished(proxy.stop);
    const run = await startRun({ ...cluster.deploy(), FENCELINE_ELASTICSEARCH_URL: proxy.url });
    const random = seeded('429');
    proxy.isBusy = () => random.chance(0.4);
    proxy.refusalOf = () => (random.chance(0.05) ? { status: 429 } : undefined);
    await eventually(() => proxy.refusalCount > 40);
    await expectFlow(run);

    const error = { type: 'document_parsing_exception', reason: 'this one is cursed' };
    proxy.isBusy = () => false;
    proxy.refusalOf = (action, document) =>
      action.includes('-positions-') && document.includes('"cursed"') ? { status: 400, error } : undefined;
    await run.api.post('/v1/positions', { vehicleId: 'cursed', latitude: 1, longitude: 1 });
    await expectUndisturbed(run);
    expect(await run.api.all('/v1/rejected')).toMatchObject([
      { vehicleId: 'cursed', reason: expect.stringContaining(error.reason) },
    ]);
  });

  test('Redis is rolled back a second', async () => {
    const run = await startRun(cluster.deploy());
    await rollBack(cluster.redis, () => Promise.all([sleep(1000), expectFlow(run)]));
    await expectUndisturbed(run);
  });

  test('Redis is rolled back past notifications that were waiting, with nothing more to come', async () => {
    const run = await startRun(cluster.deploy(), [
      'api,ingest,geofence,locate,archive,repair,dispatch',
      'notify',
    ]);
    const notifier = run.processes[1];
    await notifier.stop();
    run.receiver.answer = () => ({ status: 503 });
    const breaches = () => run.alertStream.items().filter(({ fenceId }) => fenceId === 'range');
    const countBefore = breaches().length;
    await eventually(() => breaches().length > countBefore + 3);
    await run.traffic.stop('trucks', 'orders', 'couriers');
    await rollBack(cluster.redis, async () => {
      await notifier.start();
      await eventually(async () => (await run.api.get('/v1/status')).stages.notify === 0);
    });
    const triedCount = run.receiver.requests.length;
    run.receiver.answer = () => ({ status: 204 });
    await eventually(() => {
      const delivered = run.receiver
        .bodies('/hook')
        .slice(triedCount)
        .map(({ id }) => id);
      expect(delivered).toEqual(
        expect.arrayContaining(
          breaches()
            .slice(countBefore)
            .map(({ id }) => id),
        ),
      );
      return true;
    });
  });

  test('Redis is emptied: fences, keys and tags come back, and status says what was lost', async () => {
    const run = await startRun(cluster.deploy());
    const { api, traffic } = run;
    await api.put('/v1/vehicles/van', { tags: ['night'], owner: 'acme' });
    const owner = await api.withKey({ role: 'owner', owner: 'acme' });
    const fences = await api.all('/v1/fences');
    await tell(cluster.redis, 'FLUSHALL');
    await expectFlow(run);
    await api.restart();
    await expectFlow(run);
    await traffic.stop('trucks', 'orders');

    expect(await api.all('/v1/fences')).toEqual(fences);
    expect(await owner.get('/v1/vehicles/van')).toMatchObject({ tags: ['night'] });
    expect((await api.get('/v1/status')).problems).toEqual([
      { name: 'redis-data', problem: expect.stringMatching(/Open visits.* lost/) },
    ]);
    const [stored, expected] = await Promise.all([storedOn(api), undisturbedRun(traffic.batches)]);
    expectSame('positions', stored.positions, expected.positions);
    expect(await api.all('/v1/alerts?type=silent')).toEqual([]);
  });
}

/** Crashes Redis after `meanwhile`, and cuts from its append-only file all that was written during it. */
async function rollBack(redis, meanwhile: () => Promise<unknown>) {
  await tell(redis, 'CONFIG', 'SET', 'auto-aof-rewrite-percentage', '0');
  const folder = join(redis.folder, 'appendonlydir');
  const file = join(
    folder,
    readdirSync(folder).findLast((name) => name.endsWith('.incr.aof')),
  );
  const keptBytes = statSync(file).size;
  await meanwhile();
  await redis.kill();
  expect(statSync(file).size).toBeGreaterThan(keptBytes);
  truncateSync(file, keptBytes);
  await redis.start();
}

async function tell({ url }, ...command: string[]) {
  const connection = new Redis(url);
  await connection.call(...command);
  connection.disconnect();
}
