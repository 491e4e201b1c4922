import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs from 'kafkajs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { TestCluster } from './cluster/test-cluster.ts';
import { eventually, runCommand, startServer } from './harness.ts';
import { ring } from './limits.contract.ts';
import { startWebhookReceiver } from './receivers/webhook.ts';
import { CENTER, circle, place } from './scenario.ts';
import { clusterEnvironment, hasCluster } from './servers/cluster-environment.ts';

const HOUR_MS = 3_600_000;

describe.skipIf(!hasCluster)("what users' producers leave in Kafka", () => {
  async function prepare(options = {}) {
    const environment = { ...clusterEnvironment(), FENCELINE_KAFKA_PARTITIONS: '1', ...options };
    const receiver = await startWebhookReceiver();
    onTestFinished(receiver.stop);
    async function connect(config = {}) {
      const createPartitioner = kafkajs.Partitioners.DefaultPartitioner;
      const producer = new TestCluster().kafka.producer({
        createPartitioner,
        retry: { retries: 20 },
        ...config,
      });
      onTestFinished(() => producer.disconnect());
      await producer.connect();
      return producer;
    }
    const record = (topic, value, extras = {}) => ({
      topic: `${environment.FENCELINE_PREFIX}.${topic}`,
      messages: [{ key: value.id, value: JSON.stringify(value), ...extras }],
    });
    async function start() {
      const server = await startServer({ ...environment, ...receiver.variables });
      onTestFinished(() => server.remove());
      return server;
    }
    const notify = [{ webhook: `${receiver.url}/hook` }];
    const notified = () => receiver.bodies('/hook').map(({ type, vehicleId }) => `${type} ${vehicleId}`);
    return { environment, connect, record, start, notify, notified };
  }

  test('open transactions delay no alert, and hold up only the timers of vehicles that may lie behind them', async () => {
    const { environment, connect, record, start, notify, notified } = await prepare({
      FENCELINE_KAFKA_PARTITIONS: '2',
    });
    const server = await start();
    const vehicles = ['bus', 'van', 'keyless', 'phone'];
    await server.post(
      '/v1/fences',
      circle({ id: 'beat', rule: 'keep-in', vehicles, silentSeconds: 3, notify }),
    );
    const transactionalId = environment.FENCELINE_PREFIX;
    const producer = await connect({ transactionalId, idempotent: true, transactionTimeout: 600_000 });
    const plain = await connect();
    const position = (vehicleId, partition, at = CENTER) =>
      record(
        'telemetry',
        { vehicleId, ...at },
        { partition, key: vehicleId === 'keyless' ? null : vehicleId },
      );
    const transaction = await producer.transaction();
    await transaction.send(record('fences', circle({ id: 'pending', vehicles: ['other'] })));
    await plain.send(position('van', 0));
    await plain.send(position('keyless', 1));
    await transaction.send(position('other', 0));
    let isReporting = true;
    const reporting = (async () => {
      for (; isReporting; await sleep(300))
        for (const vehicleId of ['van', 'keyless']) await plain.send(position(vehicleId, 0));
    })();
    await plain.send(position('bus', 1, place(2000)));
    await server.post('/v1/positions', { vehicleId: 'phone', ...CENTER });

    // Sooner than `ingest` would give up waiting for the fences.
    await eventually(() => notified().includes('breach bus'), 25_000);
    await eventually(() => notified().length >= 3);
    expect(await server.settle()).toMatchObject({ positions: 4, fences: 1, problems: [] });
    await transaction.commit();
    await eventually(async () => (await server.all('/v1/alerts?fenceId=pending')).length === 1);
    expect(notified().sort()).toEqual(['breach bus', 'silent bus', 'silent phone']);
    isReporting = false;
    await reporting;
    await eventually(() => notified().includes('silent van') && notified().includes('silent keyless'));
  });

  test.each([
    ['earliest', ['oldest', 'old', 'old', 'new'], 2],
    [new Date(Date.now() - 20.5 * HOUR_MS).toISOString(), ['old', 'old', 'new'], 1],
    ['latest', ['new'], 0],
  ])(
    '--start-at %s stores what it reads, and notifies only of what is new',
    async (startAt, stored, orderCount) => {
      const { environment, connect, record, start, notify, notified } = await prepare({
        FENCELINE_START_AT: startAt,
      });
      expect((await runCommand(['setup'], environment)).code).toBe(0);
      const producer = await connect();
      const report = (vehicleId, meters, timeMs) =>
        producer.send(
          record('telemetry', { vehicleId, ...place(meters) }, { timestamp: String(Math.round(timeMs)) }),
        );
      const vehicles = ['oldest', 'old', 'new'];
      await producer.send(record('fences', circle({ id: 'yard', rule: 'keep-in', vehicles, notify })));
      for (const [vehicleId, meters, hours] of [
        ['oldest', 2000, 21],
        ['old', 0, 20.1],
        ['old', 2000, 20],
      ]) {
        const timeMs = Date.now() - hours * HOUR_MS;
        await report(vehicleId, meters, timeMs);
        const order = { orderId: `order-${vehicleId}`, ...CENTER };
        if (meters > 0)
          await producer.send(record('orders', order, { timestamp: String(Math.round(timeMs)) }));
      }

      const server = await start();
      await server.settle();
      // A breach from before its fence is sent once its vehicle has been quiet for three seconds.
      await sleep(4500);
      await report('new', 2000, Date.now());
      await eventually(() => notified().length > 0);
      await server.restart();
      await server.settle();
      const idsOf = async (list) =>
        (await server.all(`/v1/${list}`)).map(({ vehicleId }) => vehicleId).sort();
      expect(await idsOf('positions')).toEqual(stored.toSorted());
      expect(await idsOf('alerts')).toEqual([...new Set(stored)].sort());
      expect(await server.all('/v1/orders')).toHaveLength(orderCount);
      expect(notified()).toEqual(['breach new']);
    },
  );

  test("a fence of 100,000 vertices and a whole large request pass through topics of Kafka's default size", async () => {
    const { connect, record, start } = await prepare();
    const server = await start();
    const geometry = ring(100_000);
    await server.post('/v1/fences', { id: 'large', geometry });
    const positions = (name) =>
      Array.from({ length: 300 }, (_, at) => {
        return {
          vehicleId: `${name}-${at}`,
          ...CENTER,
          attributes: { note: String(at).padEnd(12_000, 'x') },
        };
      });
    await server.post('/v1/positions', positions('by-http'));
    const compression = kafkajs.CompressionTypes.GZIP;
    await (await connect()).send({ ...record('telemetry', positions('by-kafka')), compression });
    expect(await server.settle()).toMatchObject({ positions: 600, alerts: 600, rejected: 0, problems: [] });
    await server.restart('SIGKILL');
    expect((await server.get('/v1/fences/large')).geometry).toEqual(geometry);
  });
});
