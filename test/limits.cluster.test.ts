import { CompressionTypes, Kafka, logLevel, Partitioners } from 'kafkajs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { LIMITS } from '../schemas/limits.ts';
import { eventually, startServer } from './harness.ts';
import { COSTLY_BODIES, limitsContract, MEMORY_CAP } from './limits.contract.ts';
import { expectUnharmed, fuzzContract, fuzzedInputs } from './limits-fuzz.contract.ts';
import { polygonContract } from './limits-polygon.contract.ts';
import { CENTER, circle } from './scenario.ts';
import { clusterEnvironment, hasCluster } from './servers/cluster-environment.ts';

describe.skipIf(!hasCluster)('limits', () => limitsContract(clusterEnvironment));
describe.skipIf(!hasCluster)('odd input', () => fuzzContract(clusterEnvironment));
describe.skipIf(!hasCluster)('large input', () => polygonContract(clusterEnvironment));

describe.skipIf(!hasCluster)("users' topics", () => {
  const environment = clusterEnvironment();
  const producer = new Kafka({
    brokers: environment.FENCELINE_KAFKA_BROKERS.split(','),
    logLevel: logLevel.NOTHING,
  }).producer({
    createPartitioner: Partitioners.DefaultPartitioner,
  });
  let server;
  let serial = 0;
  beforeAll(async () => {
    server = await startServer({ ...environment, ...MEMORY_CAP });
    await producer.connect();
  });
  afterAll(() => producer.disconnect().then(() => server.remove()));

  const produce = (topic, messages) =>
    producer.send({
      topic: `${environment.FENCELINE_PREFIX}.${topic}`,
      compression: CompressionTypes.GZIP,
      messages: messages.map((message) => ({ key: 'key', partition: 0, ...message })),
    });

  /** A sound record, behind the others on the same partition, takes effect. */
  async function expectNotBlocked(topic) {
    const id = `sound-${serial++}`;
    const [value, list] = {
      telemetry: [{ vehicleId: id, ...CENTER }, 'vehicles'],
      fences: [circle({ id }), 'fences'],
      orders: [{ orderId: id, ...CENTER }, 'orders'],
    }[topic];
    await produce(topic, [{ key: id, value: JSON.stringify(value) }]);
    await expectUnharmed(server);
    await eventually(() => server.get(`/v1/${list}/${id}`));
  }

  test.each([
    ['fences', 'fences'],
    ['telemetry', 'positions'],
    ['orders', 'orders'],
  ])('no fuzzed record blocks %s', async (topic, kind) => {
    const rejectedBefore = (await server.settle()).rejected;
    const keyOf = (value) => /"id":"(\w+)"/.exec(value)?.[1] ?? value.subarray(0, 300);
    const messages = fuzzedInputs(kind).map((value) => ({ key: keyOf(value), value }));
    await produce(topic, [...messages, { value: null }, { value: '{}', timestamp: '1' }]);
    await expectNotBlocked(topic);
    expect((await server.settle()).rejected).toBeGreaterThan(rejectedBefore);
  });

  test('past unpackedKafkaBatchBytes, a batch is skipped, counted and logged', async () => {
    await produce('telemetry', [{ value: Buffer.alloc(LIMITS.unpackedKafkaBatchBytes + 1, ' ') }]);
    await expectNotBlocked('telemetry');
    expect(await server.get('/metrics')).toContain('fenceline_stage_lost_records_total{stage="ingest"} 1');
    expect(server.output).toMatch(`${LIMITS.unpackedKafkaBatchBytes} bytes`);
  });

  test.each(['telemetry', 'fences', 'orders'])('no costly record blocks %s', async (topic) => {
    for (const name of ['empty objects', 'numbers', 'open brackets', 'one swollen item']) {
      await produce(topic, [{ value: COSTLY_BODIES[name]() }]);
    }
    await expectNotBlocked(topic);
  });
});
