import avro from 'avsc';
import protobuf from 'protobufjs';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { busDayContract } from './contract/bus-day.contract.ts';
import { eventually, runCommand, startServer } from './harness.ts';
import { connectKafkaUser } from './kafka-user.ts';
import { framed, RECORDS, schemaFixture, startSchemaRegistry } from './receivers/schema-registry.ts';
import { clusterEnvironment, hasCluster } from './servers/cluster-environment.ts';

const BUS_AVRO = {
  type: 'record',
  name: 'Bus',
  fields: [
    { name: 'vehicleId', type: 'long' },
    { name: 'timestamp', type: { type: 'long', logicalType: 'timestamp-millis' } },
    ...['latitude', 'longitude'].map((name) => ({ name, type: 'double' })),
    { name: 'speedMps', type: ['null', 'float'] },
  ],
};
const BUS_PROTO = `syntax = "proto3";
  message Bus { int64 vehicleId = 1; int64 timestamp = 2; double latitude = 3; double longitude = 4; float speedMps = 5; }`;

async function connect(environment) {
  const user = await connectKafkaUser(environment);
  onTestFinished(async () => void (await user.close()));
  return user;
}

describe.skipIf(!hasCluster)('records with schemas on Kafka', () => {
  async function start(variables) {
    const server = await startServer({
      ...clusterEnvironment(),
      FENCELINE_KAFKA_PARTITIONS: '1',
      ...variables,
    });
    onTestFinished(() => server.remove());
    const user = await connect(server.environment);
    const produce = (topic, ...values) =>
      user.produce(
        topic,
        values.map((value) => [null, value]),
      );
    async function preview(topic, ...options) {
      const name = `${server.environment.FENCELINE_PREFIX}.${topic}`;
      const { stdout } = await runCommand(['preview', name, ...options], server.environment);
      return stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
    }
    return { server, produce, preview };
  }

  test('every format shares one topic, and a registry that is down loses nothing', async () => {
    const registry = await startSchemaRegistry('key:secret');
    onTestFinished(registry.stop);
    await registry.stop();
    const { server, produce, preview } = await start({
      FENCELINE_SCHEMA_REGISTRY_URL: registry.url,
      FENCELINE_SCHEMA_REGISTRY_USERNAME: 'key',
      FENCELINE_SCHEMA_REGISTRY_PASSWORD: 'secret',
      FENCELINE_TIME_ZONE: 'Europe/Zurich',
    });
    const { avroFix, avroLocal, protoFix, protoEquator, jsonFix } = RECORDS;
    const plain = { vehicleId: 'plain', latitude: 1, longitude: 2 };
    const bad = [framed(9999, [1]), avroFix.subarray(0, 20)];
    await produce('telemetry', ...bad, avroFix, avroLocal, protoFix, protoEquator, jsonFix, plain);
    const problem = await eventually(async () =>
      (await server.get('/v1/status')).problems.find(({ name }) => name === 'ingest'),
    );
    expect(problem.problem).toMatch(/The schema registry at .* cannot be reached: .*ECONNREFUSED/);

    await registry.start();
    await produce('orders', RECORDS.avroOrder, RECORDS.protoOrder, RECORDS.protoCancel);
    expect(await server.settle()).toMatchObject({ positions: 6, rejected: 2 });
    expect((await server.all('/v1/rejected')).map(({ reason }) => reason).sort()).toEqual([
      expect.stringMatching(/does not fit the Avro schema \d+: truncated/),
      'the schema registry has no schema with the id 9999',
    ]);
    const positionOf = async (id) => (await server.all(`/v1/positions?vehicleId=${id}`))[0];
    expect(await positionOf('9007199254740993')).toMatchObject({
      latitude: 30.2672,
      timestamp: '2026-06-01T08:00:00.123Z',
      attributes: { gear: 'DRIVE', driver: { name: 'Zoë' } },
    });
    expect(await positionOf('7')).toMatchObject({ latitude: 0, longitude: 32.5 });
    expect(await positionOf('van-1')).toMatchObject({ timestamp: '2026-06-01T08:00:00.000Z' });
    expect(await server.get('/v1/orders/o-avro')).toMatchObject({ status: 'searching' });
    expect(await server.get('/v1/orders/o-proto')).toMatchObject({ status: 'cancelled' });
    expect((await preview('orders', '--orders')).map(({ read }) => read.orderId)).toEqual([
      'o-avro',
      'o-proto',
      'o-proto',
    ]);
    expect(server.output).not.toContain('secret');
  });

  test('a schema file and a mapping read unframed records', async () => {
    const proto = schemaFixture('fleet/fix.proto');
    const refused = await runCommand(['serve'], { ...clusterEnvironment(), FENCELINE_PROTO: proto });
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('FILE#Message') });

    const mapping = schemaFixture('courier-mapping.json');
    const { server, produce, preview } = await start({
      FENCELINE_PROTO: `${proto}#Courier.Report`,
      FENCELINE_MAPPING: mapping,
    });
    // The frame, and a path of two indexes.
    await produce('telemetry', RECORDS.protoNested.subarray(8));
    await server.settle();
    const position = { vehicleId: 'c-7', latitude: 51.5, longitude: 0, attributes: { mode: 'FOOT' } };
    expect(await server.all('/v1/positions?vehicleId=c-7')).toMatchObject([position]);
    expect(await preview('telemetry', '--mapping', mapping)).toMatchObject([{ read: position }]);
  });

  const avroType = avro.Type.forSchema(BUS_AVRO);
  const protoType = protobuf.parse(BUS_PROTO).root.lookupType('Bus');
  describe.each([
    ['AVRO', JSON.stringify(BUS_AVRO), (bus) => framed(100, avroType.toBuffer(bus))],
    ['PROTOBUF', BUS_PROTO, (bus) => framed(100, [0], protoType.encode(bus).finish())],
  ])('in %s', (schemaType, schema, encode) => {
    let registry;
    beforeAll(async () => {
      registry = await startSchemaRegistry();
      registry.schemas[100] = { schemaType, schema };
      return registry.stop;
    });
    const typed = ({ timestamp, ...numbers }) => ({
      ...Object.fromEntries(Object.entries(numbers).map(([name, text]) => [name, Number(text)])),
      timestamp: Date.parse(timestamp),
    });
    busDayContract(
      () => ({ ...clusterEnvironment(), FENCELINE_SCHEMA_REGISTRY_URL: registry.url }),
      async ({ environment }) => {
        const user = await connect(environment);
        return {
          send: (buses) =>
            user.produce(
              'telemetry',
              buses.map((bus) => [bus.vehicleId, encode(typed(bus))]),
            ),
        };
      },
    );
  });
});
