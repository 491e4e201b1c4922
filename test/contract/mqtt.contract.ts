import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { type Deploy, eventually } from '../harness.ts';
import { busDayContract } from './bus-day.contract.ts';
import { HOME, startBroker, subscribed } from './mqtt-rig.ts';
import { alertTypes, problemOf, startOwnServer, stored } from './source-rig.ts';

export function mqttContract(deploy: Deploy) {
  test('reads mapped messages and OwnTracks, and passes over retained ones', async () => {
    const broker = await startBroker();
    const mapping = join(broker.folder, 'mapping.json');
    writeFileSync(mapping, JSON.stringify({ vehicleId: '$topic.2', latitude: 'at.0', longitude: 'at.1' }));
    await broker.publish('fleet/old/gps', { at: [1, 2] }, { retain: true });
    const server = await startOwnServer({
      ...deploy(),
      ...broker.variables,
      FENCELINE_MQTT_TOPIC: 'fleet/+/gps, owntracks/#',
      FENCELINE_MQTT_VERSION: '3.1.1',
      FENCELINE_MAPPING: mapping,
    });
    await subscribed(server);
    const tst = Math.floor(Date.now() / 1000);
    await broker.publish('fleet/old/gps', '', { retain: true });
    await broker.publish('fleet/van-1/gps', 'not JSON');
    await broker.publish('fleet/van-1/gps', { at: [30, -97] }, { retain: true });
    await broker.publish('owntracks/ann/phone/cmd', { _type: 'cmd', action: 'reportLocation' });
    const location = { _type: 'location', lat: 31, lon: -98, tst, vel: 40, topic: 'owntracks/bob/phone' };
    await broker.publish('owntracks/ann/phone', location, { qos: 0 });
    await stored(server, 2);
    const positions = await server.all('/v1/positions');
    expect(positions.toSorted((a, b) => a.latitude - b.latitude)).toMatchObject([
      { vehicleId: 'van-1', latitude: 30, longitude: -97 },
      { vehicleId: 'ann/phone', latitude: 31, speed: 40 },
    ]);
    expect(await server.all('/v1/rejected')).toMatchObject([
      { origin: 'mqtt:fleet/van-1/gps', input: 'not JSON' },
    ]);

    // The session must forget a topic that the settings no longer name.
    server.environment.FENCELINE_MQTT_TOPIC = 'owntracks/#';
    await server.restart();
    await subscribed(server, 2);
    await broker.publish('fleet/van-2/gps', { at: [30, -97] });
    await broker.publish('owntracks/ann/phone', { ...location, tst: tst + 1 });
    await stored(server, 3);
    expect((await server.all('/v1/vehicles')).map(({ vehicleId }) => vehicleId)).toEqual([
      'ann/phone',
      'van-1',
    ]);
  });

  test('loses and doubles nothing when it is killed in mid-stream, or the broker restarts', async () => {
    const broker = await startBroker();
    const server = await startOwnServer({ ...deploy(), ...broker.variables });
    await subscribed(server);
    const startMs = Date.now() - 3_600_000;
    let count = 0;
    const send = () =>
      Promise.all(
        Array.from({ length: 1500 }, () =>
          broker.publish('fleet/all', {
            vehicleId: `v${count % 20}`,
            ...HOME,
            timestamp: startMs + 100 * count++,
          }),
        ),
      );
    for (const life of [2, 3]) {
      await send();
      await server.kill();
      await send();
      await server.start();
      await subscribed(server, life);
    }
    await send();
    await broker.stop();
    await broker.start();
    await send();
    await stored(server, count);
    expect(await server.settle()).toMatchObject({ positions: count, rejected: 0, problems: [] });
  });

  test.each(['kill', 'freeze'])(
    'a broker’s %s raises no silent, holds up none of another source, and a last will postpones none',
    async (fault) => {
      const broker = await startBroker();
      const variables = { ...deploy(), ...broker.variables, FENCELINE_MQTT_TOPIC: 'owntracks/#' };
      const isCluster = 'FENCELINE_REDIS_URL' in variables;
      // On a cluster, the process that sends the ticks knows nothing of the broker.
      const roles = { FENCELINE_ROLES: 'api,geofence,locate,archive,repair,notify,dispatch' };
      const unaware = { ...roles, FENCELINE_MQTT_URL: '', FENCELINE_MQTT_TOPIC: '' };
      const server = await startOwnServer({ ...variables, ...(isCluster && unaware) });
      const reader = isCluster ? await startOwnServer({ ...variables, FENCELINE_ROLES: 'ingest' }) : server;
      await subscribed(reader);
      await server.post('/v1/fences', { vehicleId: 'ann/phone', ...HOME, distance: 500, silentSeconds: 10 });
      await server.post('/v1/fences', { vehicleId: 'car', ...HOME, distance: 500, silentSeconds: 10 });
      await server.settle();
      await server.post('/v1/positions', { vehicleId: 'car', ...HOME });
      const tst = Math.floor(Date.now() / 1000);
      await broker.publish('owntracks/ann/phone', { _type: 'location', lat: 30.27, lon: -97.74, tst });
      await eventually(() => server.get('/v1/vehicles/ann%2Fphone'));
      await broker[fault]();
      expect(await eventually(() => problemOf(server, 'mqtt'))).toMatch(/no connection|does not answer/);
      await sleep(tst * 1000 + 16_000 - Date.now());
      await eventually(async () => (await alertTypes(server)).length > 0);
      expect(await alertTypes(server)).toEqual(['car silent']);

      await broker.kill();
      await broker.start();
      await eventually(async () => {
        await broker.publish('owntracks/ann/phone', { _type: 'lwt', tst });
        return (await alertTypes(server)).length > 1;
      });
      expect((await alertTypes(server)).sort()).toEqual(['ann/phone silent', 'car silent']);
      expect(await server.settle()).toMatchObject({ positions: 2, rejected: 0, problems: [] });
    },
  );

  test('publishes alerts below their owner’s topic, and retries while the broker is away', async () => {
    const broker = await startBroker();
    const server = await startOwnServer({ ...deploy(), ...broker.variables, FENCELINE_MQTT_TOPIC: '#' });
    const listener = await broker.connect({ clientId: 'listener', clean: false });
    onTestFinished(() => void listener.end(true));
    const heard = [];
    listener.on('message', (topic, body) => heard.push({ topic, ...JSON.parse(String(body)) }));
    await listener.subscribeAsync('#', { qos: 1 });
    await subscribed(server);
    const owner = await server.withKey({ role: 'owner', owner: 'a/b#' });
    await server.put('/v1/vehicles/car', { owner: 'a/b#' });
    const tether = { vehicleId: 'car', ...HOME, distance: 100 };
    for (const mqtt of ['', '../x', '/fleet', 'a/#', '+', '$SYS/x', 'a\u0000', 'a//b']) {
      const { status, body } = await owner.request('POST', '/v1/fences', { ...tether, notify: [{ mqtt }] });
      expect([status, JSON.stringify(body)]).toEqual([400, expect.stringContaining('notify.0.mqtt')]);
    }
    await owner.post('/v1/fences', { ...tether, notify: [{ mqtt: 'fleet/car' }] });
    for (const client of [owner, server]) {
      expect(await client.post('/v1/notifications/test', { mqtt: 'trial' })).toMatchObject({
        status: 'delivered',
      });
    }

    await broker.stop();
    const away = [2000, 1000].map((agoMs) => ({
      ...HOME,
      vehicleId: 'car',
      latitude: 31,
      timestamp: Date.now() - agoMs,
    }));
    await server.post('/v1/positions', away);
    const delivery = async () => (await owner.all('/v1/deliveries'))[0];
    await eventually(async () => (await delivery()).attemptCount > 0);
    expect(await delivery()).toMatchObject({ channel: 'mqtt', to: 'fleet/car', status: 'pending' });
    await broker.start();
    await eventually(async () => (await delivery()).status === 'delivered' && heard.length === 3, 120_000);
    expect(heard).toMatchObject([
      { topic: 'fenceline/alerts/owners/a%2Fb%23/trial', type: 'test' },
      { topic: 'fenceline/alerts/admin/trial', type: 'test' },
      {
        topic: 'fenceline/alerts/owners/a%2Fb%23/fleet/car',
        type: 'breach',
        deliveryId: (await delivery()).id,
      },
    ]);
    // Its own alerts, which `#` brings back, are not read as positions.
    await broker.publish('fleet/van', { vehicleId: 'van', ...HOME });
    await stored(server, 3);
    expect(await server.settle()).toMatchObject({ positions: 3, rejected: 0 });
  });

  busDayContract(deploy, async (server) => {
    const broker = await startBroker();
    Object.assign(server.environment, broker.variables);
    await server.restart();
    await subscribed(server);
    return {
      send: (positions) => Promise.all(positions.map((one) => broker.publish(`fleet/${one.vehicleId}`, one))),
      // What waits in the broker is no part of `lag`. This message is rejected once all before it are in.
      async drain() {
        const mark = `mark ${Date.now()}`;
        await broker.publish('fleet/mark', mark);
        await eventually(
          async () => (await server.all('/v1/rejected')).some(({ input }) => input === mark),
          200_000,
        );
      },
    };
  });
}
