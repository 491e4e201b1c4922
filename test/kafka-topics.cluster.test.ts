import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { eventually, runCommand, startServer } from './harness.ts';
import { connectKafkaUser } from './kafka-user.ts';
import { CENTER, circle, iso, place } from './scenario.ts';
import { clusterEnvironment, hasCluster } from './servers/cluster-environment.ts';

describe.skipIf(!hasCluster)('the public topics, with the roles split over two processes', () => {
  const environment = { ...clusterEnvironment(), FENCELINE_KAFKA_PARTITIONS: '3' };
  let api;
  let workers;
  let user;

  beforeAll(async () => {
    const setUp = await runCommand(['setup'], environment);
    expect(setUp.stdout).toContain(
      `Created the topic ${environment.FENCELINE_PREFIX}.telemetry, with 3 partitions`,
    );
    api = await startServer({ ...environment, FENCELINE_ROLES: 'api,archive,locate,repair' });
    workers = await startServer({ ...environment, FENCELINE_ROLES: 'ingest,geofence,notify,dispatch' });
    user = await connectKafkaUser(environment);
  });
  afterAll(async () => {
    await user?.close();
    await workers?.kill();
    await api?.remove();
    await workers?.remove();
  });

  test('a tether and positions go in, and an alert comes out', async () => {
    const alerts = await user.consume('alerts');
    await user.produce('fences', [['tether:bus-12', { vehicleId: 'bus-12', ...CENTER, distance: 1000 }]]);
    await user.produce('telemetry', [
      ['bus-12', { vehicle_id: 'bus-12', lat: CENTER.latitude, lng: CENTER.longitude, time: iso(0) }],
      ['bus-12', 'not JSON'],
      ['bus-12', null],
      [
        'bus-12',
        [20, 10].map((seconds) => ({ vehicleId: 'bus-12', ...place(2000), timestamp: iso(seconds) })),
      ],
    ]);
    expect(await api.settle()).toMatchObject({ positions: 3, late: 0, alerts: 1, rejected: 2, fences: 1 });
    const [stored] = await api.all('/v1/alerts');
    expect(stored).toMatchObject({ type: 'breach', timestamp: iso(10) });
    await eventually(() => alerts.length > 0);
    expect(alerts).toEqual([{ key: 'bus-12', value: stored }]);

    const rejected = await user.consume('rejected');
    await eventually(() => rejected.length === 2);
    expect(rejected[0].value).toMatchObject({
      input: 'not JSON',
      origin: expect.stringMatching(/telemetry\/\d@\d+$/),
    });
  });

  test("a position with no time takes its record's", async () => {
    const beforeMs = Date.now();
    await user.produce('telemetry', [['timeless', { vehicleId: 'timeless', ...CENTER }]]);
    const afterMs = Date.now();
    await api.settle();
    const timeMs = Date.parse((await api.get('/v1/vehicles/timeless')).timestamp);
    expect([timeMs >= beforeMs, timeMs <= afterMs]).toEqual([true, true]);
  });

  test('a bad fence leaves the good one in force, and null deletes it, whoever owns it', async () => {
    const notify = [{ webhook: 'https://user:hunter2@example.com/', secret: 'hunter2' }];
    await api.post('/v1/fences', circle({ id: 'depot', vehicles: [] }));
    await user.produce('fences', [
      ['depot', circle({ id: 'depot', owner: 'acme' })],
      ['depot', circle({ id: 'depot', owner: 'acme', radiusMeters: 'wide', notify })],
    ]);
    await api.settle();
    expect(await api.get('/v1/fences/depot?owner=acme')).toMatchObject({ owner: 'acme', radiusMeters: 1000 });
    const refusal = (await api.all('/v1/rejected')).at(-1);
    expect(refusal.reason).toContain('radiusMeters');
    expect(refusal.input).not.toContain('hunter2');

    await user.produce('fences', [['depot', null]]);
    await api.settle();
    expect((await api.all('/v1/fences')).map(({ id, owner }) => [id, owner])).toEqual([
      ['depot', undefined],
      ['tether:bus-12', undefined],
    ]);
  });

  test('a process of workers serves probes and no API', async () => {
    expect((await workers.request('GET', '/readyz')).status).toBe(200);
    expect((await workers.request('GET', '/v1/status')).status).toBe(404);
  });
});
