import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { eventually, prepareServer } from '../harness.ts';
import { clusterEnvironment, hasCluster } from '../servers/cluster-environment.ts';
import { auditChanges } from './dispatch-shop.ts';

const MAPPING = { orderId: '$key', latitude: 'pickup.1', longitude: 'pickup.0' };

async function connect(environment) {
  const prefix = environment.FENCELINE_PREFIX;
  const kafka = new Kafka({
    brokers: environment.FENCELINE_KAFKA_BROKERS.split(','),
    logLevel: logLevel.NOTHING,
  });
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  const consumer = kafka.consumer({ groupId: `${prefix}.shop`, maxWaitTimeInMs: 100 });
  onTestFinished(async () => void (await Promise.all([producer.disconnect(), consumer.disconnect()])));
  await Promise.all([producer.connect(), consumer.connect()]);
  const changes = [];
  await consumer.subscribe({ topic: `${prefix}.assignments`, fromBeginning: true });
  await consumer.run({
    eachMessage: async ({ message }) =>
      void changes.push({ key: String(message.key), ...JSON.parse(String(message.value)) }),
  });
  const send = (topic, ...records) =>
    producer.send({
      topic: `${prefix}.${topic}`,
      messages: records.map(([key, value]) => ({
        key,
        value: typeof value === 'string' ? value : JSON.stringify(value),
      })),
    });
  return { changes, send };
}

describe.skipIf(!hasCluster)('dispatch over Kafka', () => {
  it("reads a shop's own records, publishes changes by order, and sets the bad aside", async () => {
    const server = await prepareServer(clusterEnvironment());
    onTestFinished(() => server.remove());
    server.environment.FENCELINE_ORDER_MAPPING = join(server.environment.FENCELINE_DATA, 'orders.json');
    writeFileSync(server.environment.FENCELINE_ORDER_MAPPING, JSON.stringify(MAPPING));
    await server.start();
    const { changes, send } = await connect(server.environment);

    await send('telemetry', [
      'ann',
      { vehicleId: 'ann', latitude: 30.001, longitude: -97, attributes: { available: true } },
    ]);
    const order = ['o-1', { pickup: [-97, 30], offerSeconds: 600 }];
    await send(
      'orders',
      ['broken', '{"pickup":'],
      order,
      order,
      ['nowhere', {}],
      ['owned', { pickup: [-97, 30], owner: 'acme' }],
    );
    await eventually(() => changes.some(({ status }) => status === 'offered'));
    await send(
      'orders',
      ['o-1', { action: 'accept', vehicleId: 'bob' }],
      ['o-1', { action: 'accept', vehicleId: 'ann' }],
      [
        null,
        [
          { orderId: 'o-1', action: 'complete' },
          { orderId: 'o-1', action: 'complete' },
        ],
      ],
      order,
      ['unknown', { action: 'cancel' }],
    );

    await eventually(() => changes.some(({ status }) => status === 'completed'));
    await server.settle();
    expect(changes.filter(({ key, orderId }) => key !== orderId)).toEqual([]);
    expect([...auditChanges(changes).values()]).toMatchObject([
      { orderId: 'o-1', status: 'completed', vehicleId: 'ann', latitude: 30, version: 4 },
      { orderId: 'owned', status: 'searching', owner: 'acme' },
    ]);
    expect((await server.all('/v1/rejected')).map(({ reason }) => reason).sort()).toEqual([
      'cannot accept order "o-1": it is offered to another courier',
      'latitude is missing',
      expect.stringContaining('not valid JSON'),
      'there is no order "unknown"',
    ]);
  });
});
