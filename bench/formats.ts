import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import avro from 'avsc';
import protobuf from 'protobufjs';
import { ALERTING_ROLES, ALERTING_STAGES, drain, fill, readAlerts } from './cluster.ts';
import { ClusterDeployment } from './cluster-deployment.ts';
import { Fenceline } from './fenceline.ts';
import { type BenchSetup, perSecond, report, whole } from './setup.ts';
import { polygonWorkload } from './workloads.ts';

const AVRO = JSON.stringify({
  type: 'record',
  name: 'Position',
  fields: [
    { name: 'vehicleId', type: 'string' },
    { name: 'latitude', type: 'double' },
    { name: 'longitude', type: 'double' },
    { name: 'timestamp', type: { type: 'long', logicalType: 'timestamp-millis' } },
  ],
});
const PROTO = `syntax = "proto3";
  message Position { string vehicleId = 1; double latitude = 2; double longitude = 3; int64 timestamp = 4; }`;
const SCHEMAS: Record<string, object> = {
  '/schemas/ids/1': { schema: AVRO },
  '/schemas/ids/2': { schema: PROTO, schemaType: 'PROTOBUF' },
};

/** The same positions in each format, from a filled telemetry topic to the alerts topic. */
export async function benchFormats(setup: BenchSetup): Promise<void> {
  const workload = polygonWorkload({ ...setup, scale: setup.scale / 2 });
  const avroType = avro.Type.forSchema(JSON.parse(AVRO));
  const protoType = protobuf.parse(PROTO).root.lookupType('Position');
  const formats: Record<string, (position: object) => string | Buffer> = {
    JSON: (position) => JSON.stringify(position),
    Avro: (position) => Buffer.concat([Buffer.of(0, 0, 0, 0, 1), avroType.toBuffer(position)]),
    Protobuf: (position) => Buffer.concat([Buffer.of(0, 0, 0, 0, 2, 0), protoType.encode(position).finish()]),
  };
  const registry = createServer(({ url = '' }, response) => response.end(JSON.stringify(SCHEMAS[url])));
  await once(registry.listen(0, '127.0.0.1').unref(), 'listening');
  const FENCELINE_SCHEMA_REGISTRY_URL = `http://127.0.0.1:${(registry.address() as AddressInfo).port}`;
  for (const [name, encode] of Object.entries(formats)) {
    await ClusterDeployment.use((deployment) =>
      Fenceline.use(async (api) => {
        await fill(deployment, api, workload, encode);
        const worker = { ...deployment.withRoles(ALERTING_ROLES), FENCELINE_SCHEMA_REGISTRY_URL };
        const { elapsedMs } = await drain(api, [worker], ALERTING_STAGES);
        report(
          `${name} on Kafka, ${workload.name}`,
          `${whole(perSecond(workload.fixes.length, elapsedMs))} positions/s`,
          `${whole((await readAlerts(deployment)).length)} alerts`,
        );
      }, deployment.withRoles('api')),
    );
  }
  registry.close();
}
