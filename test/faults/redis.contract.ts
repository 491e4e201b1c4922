import { readdirSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, startServer } from '../harness.ts';
import { startWebhookReceiver } from '../receivers/webhook.ts';
import { CENTER, circle, place } from '../scenario.ts';
import { startSentinelRedis, tell } from '../servers/redis.ts';
import { expectFlow, expectUndisturbed, type FaultRun, startRun } from './fault-run.ts';

const SMALL = { radiusMeters: 50, marginMeters: 0 };

/** Faults in which Redis loses data. */
export function redisFaults(cluster) {
  const flush = () => tell(cluster.redis.url, ['FLUSHALL']);

  test('Redis is emptied twice under traffic', async () => {
    const run = await startRun(cluster.deploy());
    const checks = [];
    for (let turn = 0; turn < 2; turn++) {
      checks.push(await noteDelivered(run));
      await flush();
      await eventually(() => run.api.output.split('values in Redis from Kafka').length > turn + 1);
      await expectFlow(run);
    }
    await expectUndisturbed(run);
    for (const expectNoRepeats of checks) expectNoRepeats();
    expect((await run.api.get('/v1/status')).problems).toEqual([]);
  });

  test('Redis is emptied while no process runs: visits, orders, places and waiting messages return', async () => {
    const { server, receiver, send, alertsOf } = await startScene(cluster);
    const notify = (path) => [{ webhook: receiver.url + path }];
    await server.post('/v1/fences', [
      circle({ id: 'yard', vehicles: ['van', 'erased'], ...SMALL }),
      circle({ id: 'doomed', vehicles: ['van'], ...SMALL }),
      circle({ id: 'told', rule: 'keep-in', vehicles: ['stray'], notify: notify('/told') }),
      circle({ id: 'untold', rule: 'keep-in', vehicles: ['stray'], notify: notify('/untold') }),
    ]);
    receiver.answer = ({ path }) => ({ status: path === '/untold' ? 503 : 204 });
    await send(['van', 0], ['erased', 0], ['stray', 5000], ['courier', 10, { available: true }]);
    await server.post('/v1/orders', { orderId: 'pizza', ...CENTER });
    await eventually(async () => (await server.get('/v1/orders/pizza')).vehicleId === 'courier');
    await eventually(
      async () => (await server.all('/v1/deliveries')).filter(({ attempts }) => attempts.length).length === 2,
    );
    await server.delete('/v1/vehicles/erased');
    await server.settle();
    const [vehicles, orders] = [await server.all('/v1/vehicles'), await server.all('/v1/orders')];
    await server.kill();

    await flush();
    const triedCount = receiver.bodies('/untold').length;
    receiver.answer = () => ({ status: 204 });
    await server.start();
    await server.delete('/v1/fences/doomed');
    await eventually(async () => expect(await server.all('/v1/vehicles')).toEqual(vehicles) ?? true);
    expect(await server.all('/v1/orders')).toEqual(orders);
    await send(['van', 60], ['stray', 5010]);
    await eventually(() => receiver.bodies('/untold').length > triedCount, 120_000);
    expect(await alertsOf('van')).toEqual(['enter doomed', 'enter yard', 'exit doomed', 'exit yard']);
    expect(await alertsOf('stray')).toEqual(['breach told', 'breach untold']);
    expect(await alertsOf('erased')).toEqual([]);
    expect(receiver.bodies('/told')).toHaveLength(1);
  });

  test('Redis is rolled back under traffic', async () => {
    const run = await startRun(cluster.deploy());
    let expectNoRepeats;
    await rollBack(cluster.redis, async () => {
      await Promise.all([sleep(1000), expectFlow(run)]);
      expectNoRepeats = await noteDelivered(run);
    });
    await expectUndisturbed(run);
    expectNoRepeats();
  });

  test('Redis is rolled back across fence edits and a restart: the drive home is no breach', async () => {
    const { server, receiver, send, alertsOf } = await startScene(cluster);
    const notify = [{ webhook: `${receiver.url}/hook` }];
    // So many vehicles put off the next checkpoint, and the drive has to be judged again.
    const crowd = Array.from({ length: 30_000 }, (_, index) => [`crowd-${index}`, 50_000]);
    await send(['car', 90]);
    await rollBack(cluster.redis, async () => {
      await send(...crowd);
      for (const meters of [60, 30, 0]) await send(['car', meters]);
      await server.post('/v1/fences', { vehicleId: 'car', distance: 20, marginMeters: 0, notify });
      await send(['car', 30]);
      await eventually(async () => (await server.all('/v1/deliveries?status=delivered')).length === 1);
      await server.put(
        '/v1/fences/tether:car',
        circle({ id: 'tether:car', rule: 'keep-in', vehicles: ['car'], ...SMALL, notify }),
      );
      await eventually(async () => (await server.all('/v1/deliveries?status=pending')).length === 0);
      await server.settle();
      await server.kill();
    });
    await server.start();
    await send(['car', 10]);
    expect(await alertsOf('car')).toEqual(['breach tether:car', 'clear tether:car']);
    await eventually(async () => (await server.all('/v1/deliveries?status=pending')).length === 0);
    expect(receiver.bodies('/hook').filter(({ type }) => type === 'breach')).toHaveLength(1);
    expect(await server.all('/v1/vehicles')).toHaveLength(crowd.length + 1);
  });

  test('Sentinel promotes a replica that is behind, with TLS, passwords and a user who may not call INFO', async () => {
    const environment = cluster.deploy();
    const redis = await startSentinelRedis(environment.FENCELINE_PREFIX);
    onTestFinished(redis.remove);
    const run = await startRun({ ...environment, ...redis.variables });
    // Tidying up needs a plain address.
    onTestFinished(() => void Object.assign(run.api.environment, environment));
    await eventually(redis.isReplicaWatched);
    await redis.replica.ask('CONFIG', 'SET', 'masterauth', 'wrong');
    await redis.master.ask('CLIENT', 'KILL', 'TYPE', 'replica');
    await expectFlow(run);
    const expectNoRepeats = await noteDelivered(run);
    await redis.master.kill();
    await eventually(() => /Restored \d+ values/.test(run.api.output));
    await expectUndisturbed(run);
    expectNoRepeats();
  });
}

/** One process and no traffic but the test's own. */
async function startScene(cluster) {
  const receiver = await startWebhookReceiver();
  const server = await startServer({
    ...cluster.deploy(),
    ...receiver.variables,
    FENCELINE_KAFKA_SESSION_SECONDS: '3',
  });
  onTestFinished(() => server.remove().then(receiver.stop));
  return {
    server,
    receiver,
    async send(...reports) {
      const timestamp = new Date().toISOString();
      const positions = reports.map(([vehicleId, meters, attributes]) => ({
        vehicleId,
        ...place(meters),
        timestamp,
        attributes,
      }));
      await server.post('/v1/positions', positions);
      await server.settle();
    },
    alertsOf: async (vehicleId) =>
      (await server.all(`/v1/alerts?vehicleId=${vehicleId}`))
        .map(({ type, fenceId }) => `${type} ${fenceId}`)
        .sort(),
  };
}

/** Gives a check that no webhook which is now on record as delivered has come again since. */
async function noteDelivered({ api, receiver }: FaultRun) {
  const alertIds = await eventually(async () => {
    const delivered = await api.all('/v1/deliveries?status=delivered');
    return delivered.length > 0 && delivered.map(({ alertId }) => alertId);
  });
  const count = receiver.requests.length;
  // A record is shown a moment before it is in Kafka.
  await sleep(1000);
  return () =>
    expect(
      receiver
        .bodies('/hook')
        .slice(count)
        .filter(({ id }) => alertIds.includes(id)),
    ).toEqual([]);
}

/** Crashes Redis after `meanwhile`, and cuts from its append-only file all that was written during it. */
async function rollBack(redis, meanwhile: () => Promise<unknown>) {
  await tell(redis.url, ['CONFIG', 'SET', 'auto-aof-rewrite-percentage', '0']);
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
