import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { eventually } from '../harness.ts';
import { startElasticProxy } from './elastic-proxy.ts';
import { expectFlow, expectUndisturbed, startRun } from './fault-run.ts';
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
}
