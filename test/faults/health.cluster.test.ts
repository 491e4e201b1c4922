import { once } from 'node:events';
import { createServer } from 'node:net';
import { Redis } from 'ioredis';
import kafkajs from 'kafkajs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Connection } from '../../pipeline/runtime/cluster/elastic/connection.ts';
import { clusterSettings } from '../elastic/cluster-settings.ts';
import { ADMIN_KEY, eventually, runCommand, startServer } from '../harness.ts';
import { CENTER, circle } from '../scenario.ts';
import { startElasticsearch } from '../servers/elasticsearch.ts';
import { LOOPBACK } from '../servers/free-port.ts';
import { startKafka } from '../servers/kafka.ts';
import { startRedis } from '../servers/redis.ts';
import { canStartCluster } from './own-cluster.ts';

const STRICT_KAFKA = {
  'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
  'allow.everyone.if.no.acl.found': true,
  'group.min.session.timeout.ms': 6000,
};

/** As docs/kibana.md lists them. */
const ROLES = {
  writer: { indices: [{ names: ['limited-*'], privileges: ['read', 'write', 'manage'] }] },
  installer: { cluster: ['manage_index_templates'] },
};

const problemOf = (api, name) =>
  eventually(
    async () => (await api.get('/v1/status')).problems.find((it) => it.name === name)?.problem,
    90_000,
  );
const answers = (server, status) =>
  eventually(async () => (await server.request('GET', '/readyz')).status === status);
const recovers = (api) =>
  eventually(async () => (await api.settle()).problems.length === 0 && !(await api.get('/readyz')).problems);

/** Where a server takes connections, and never answers. */
async function silentPort() {
  const server = createServer((socket) => socket.on('error', () => {}).resume());
  await once(server.listen(0, LOOPBACK), 'listening');
  onTestFinished(() => void server.close());
  return server.address().port;
}

describe.skipIf(!canStartCluster)('health', () => {
  let kafka, redis, elasticsearch;
  let deployments = 0;
  beforeAll(async () => {
    await Promise.all([
      startKafka({ settings: STRICT_KAFKA }).then((server) => (kafka = server)),
      startRedis().then((server) => (redis = server)),
      startElasticsearch({ secured: true, heapMegabytes: 512, roles: ROLES }).then(
        (server) => (elasticsearch = server),
      ),
    ]);
  });
  afterAll(() => Promise.all([kafka, redis, elasticsearch].map((server) => server?.remove())));

  /** Gives the function that starts a process of a new deployment. */
  function deploy(prefix = `health${++deployments}`) {
    const start = async (changes = {}) => {
      const server = await startServer({
        FENCELINE_PREFIX: prefix,
        FENCELINE_KAFKA_BROKERS: kafka.brokers,
        FENCELINE_REDIS_URL: redis.url,
        FENCELINE_ELASTICSEARCH_URL: elasticsearch.url,
        ...changes,
      });
      onTestFinished(() => {
        // The servers go with all that they hold.
        delete server.environment.FENCELINE_KAFKA_BROKERS;
        return server.remove();
      });
      return server;
    };
    return { prefix, start };
  }
  const API = { FENCELINE_ROLES: 'api' };
  const WORKERS = { FENCELINE_ROLES: 'ingest,geofence,locate,archive,repair,notify,dispatch' };
  const report = (api, fields = {}) => api.post('/v1/positions', { vehicleId: 'van', ...CENTER, ...fields });

  async function askElasticsearch(path, body) {
    const connection = new Connection(clusterSettings({ elasticsearchUrl: elasticsearch.url }));
    await connection
      .send((client) => client.transport.request({ method: 'PUT', path, body }))
      .finally(() => connection.close());
  }

  test("a group's ACL is denied", async () => {
    const { prefix, start } = deploy();
    const admin = new kafkajs.Kafka(kafka.clientConfig).admin();
    onTestFinished(() => admin.disconnect());
    const acl = {
      resourceType: kafkajs.AclResourceTypes.GROUP,
      resourceName: `${prefix}.geofence`,
      resourcePatternType: kafkajs.ResourcePatternTypes.LITERAL,
      principal: 'User:ANONYMOUS',
      host: '*',
      operation: kafkajs.AclOperationTypes.ALL,
      permissionType: kafkajs.AclPermissionTypes.DENY,
    };
    await admin.connect();
    await admin.createAcls({ acl: [acl] });
    const [api, whole] = [await start(API), await start()];
    await report(api);
    for (const server of [api, whole])
      expect(await problemOf(server, 'geofence')).toMatch(/may read the group|authoriz/i);
    await answers(whole, 503);
    await eventually(async () => (await api.get('/readyz')).problems.includes('geofence'));
    await admin.deleteAcls({ filters: [acl] });
    await recovers(api);
    await answers(whole, 200);
  });

  test("the session time is under the broker's least", async () => {
    const { start } = deploy();
    const [api, workers] = [
      await start(API),
      await start({ ...WORKERS, FENCELINE_KAFKA_SESSION_SECONDS: '2' }),
    ];
    await report(api);
    expect(await problemOf(api, 'geofence')).toContain('FENCELINE_KAFKA_SESSION_SECONDS');
    await answers(workers, 503);
    await answers(api, 200);
    const status = await runCommand(['status', '--url', api.url, '--key', ADMIN_KEY]);
    expect(status).toMatchObject({ code: 1, stdout: expect.stringMatching(/^geofence .*SESSION_SECONDS/m) });
    const owner = await api.withKey({ role: 'owner', owner: 'acme' });
    expect(await problemOf(owner, 'geofence')).toBe('It needs the attention of an admin.');
  });

  test('no process runs a role', async () => {
    const { start } = deploy();
    const api = await start(API);
    await report(api);
    expect(await problemOf(api, 'geofence')).toContain('Check that a process runs the role geofence');
    expect(await api.get('/metrics')).toContain('fenceline_healthy{part="geofence"} 0');
    await start(WORKERS);
    await recovers(api);
  });

  test('Redis is read-only', async () => {
    const api = await deploy().start();
    const client = new Redis(redis.url);
    onTestFinished(async () => {
      await client.replicaof('NO', 'ONE');
      client.disconnect();
    });
    // Its primary never answers, so it keeps its data.
    await client.replicaof(LOOPBACK, await silentPort());
    expect(await problemOf(api, 'redis')).toMatch(/read.?only/i);
    await answers(api, 503);
    await report(api);
    await client.replicaof('NO', 'ONE');
    await recovers(api);
    expect((await api.settle()).positions).toBe(1);
  });

  test('Elasticsearch is out of shards', async () => {
    const { start } = deploy();
    const [api, workers] = [await start(API), await start(WORKERS)];
    const limitShards = (limit) =>
      askElasticsearch('/_cluster/settings', { persistent: { 'cluster.max_shards_per_node': limit } });
    onTestFinished(() => limitShards(null));
    await limitShards(1);
    await report(api);
    expect(await problemOf(api, 'archive')).toMatch(/maximum normal shards/);
    for (const server of [api, workers]) expect((await server.get('/readyz')).problems).toContain('archive');
    await limitShards(null);
    await recovers(api);
    expect((await api.settle()).positions).toBe(1);
  });

  test('an account with index rights alone is healthy, and goes on into new months', async () => {
    const as = (username) => ({
      FENCELINE_ELASTICSEARCH_URL: Object.assign(new URL(elasticsearch.url), { username }).href,
    });
    const api = await deploy('limited').start({ ...as('writer'), FENCELINE_RETENTION_DAYS: '3650' });
    await api.post('/v1/fences', circle());
    await report(api, { timestamp: Date.now() - 70 * 86_400_000 });
    await api.settle();
    // That month's indices were made with no template, and the next are made beside one.
    expect(await runCommand(['setup'], { ...api.environment, ...as('installer') })).toMatchObject({
      code: 0,
    });
    await report(api);
    expect(await api.settle()).toMatchObject({ positions: 2, alerts: 1, problems: [] });
    expect(
      await api.all(`/v1/positions?near=${CENTER.latitude},${CENTER.longitude}&radiusMeters=10`),
    ).toHaveLength(2);
    await api.delete('/v1/vehicles/van');
    expect(await api.settle()).toMatchObject({ positions: 0, alerts: 0 });
    expect(api.output).not.toMatch(/unauthorized/);
  });

  test('a vehicle is shown while Elasticsearch hangs, and while it is down', async () => {
    const { start } = deploy();
    const api = await start();
    await api.post('/v1/fences', circle());
    await report(api);
    await api.settle();
    expect((await api.get('/v1/vehicles/van')).visits).toHaveLength(1);
    const hung = await start({
      ...API,
      FENCELINE_ELASTICSEARCH_URL: `http://${LOOPBACK}:${await silentPort()}`,
    });
    await elasticsearch.kill();
    for (const server of [api, hung])
      expect(await server.get('/v1/vehicles/van')).toMatchObject({ ...CENTER, visits: null, breaches: null });
    expect(await api.get('/readyz')).toEqual({ status: 'ready', problems: ['elasticsearch'] });
  });
});
