import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Deploy, eventually, startServer } from '../harness.ts';
import { startWebhookReceiver } from '../receivers/webhook.ts';
import { circle, place } from '../scenario.ts';

export function alertDetailsContract(deploy: Deploy) {
  let server;
  let hooks;
  let acme;
  beforeAll(async () => {
    hooks = await startWebhookReceiver();
    server = await startServer({ ...deploy(), ...hooks.variables });
    acme = await server.withKey({ role: 'owner', owner: 'acme' });
  });
  afterAll(async () => {
    await server?.remove();
    await hooks?.stop();
  });

  async function send(...requests) {
    for (const request of requests) await server.post('/v1/positions', request);
    await server.settle();
  }
  const ago = (seconds) => new Date(Date.now() - 1000 * seconds).toISOString();

  test("an alert is the same in every feed, but for an admin's properties, and goes with its vehicle", async () => {
    const properties = { contract: 'C-17', 'a.b': { deep: [1] } };
    await server.post('/v1/vehicles', [{ vehicleId: 'van', name: 'Blue van', owner: 'acme' }]);
    await server.post(
      '/v1/fences',
      circle({ rule: 'keep-out', vehicles: ['van'], properties, notify: [{ webhook: `${hooks.url}/f` }] }),
    );
    const [stream, ownStream] = [
      await server.stream('/v1/alerts/stream'),
      await acme.stream('/v1/alerts/stream'),
    ];
    const startMs = Date.now();
    const at = (seconds, meters, attributes) => ({
      vehicleId: 'van',
      timestamp: startMs + 1000 * seconds,
      ...place(meters),
      attributes,
    });
    await send(at(0, 990, { driver: 'Ann', load: 3 }), at(5, 1100, { load: 0 }));

    const alerts = await server.all('/v1/alerts?vehicleId=van');
    expect(alerts).toMatchObject([
      { type: 'breach', vehicleName: 'Blue van', attributes: { driver: 'Ann', load: 3 }, properties },
      { type: 'clear', attributes: { driver: 'Ann', load: 0 }, properties, durationSeconds: 5 },
    ]);
    await eventually(() =>
      [hooks.requests, stream.events, ownStream.events].every(({ length }) => length === 2),
    );
    expect(hooks.bodies('/f')).toEqual(
      expect.arrayContaining(alerts.map((alert) => expect.objectContaining(alert))),
    );
    expect(stream.events.map(({ data }) => data)).toEqual(alerts);

    const shown = alerts.map(({ properties: _hidden, ...alert }) => alert);
    expect(ownStream.events.map(({ data }) => data)).toEqual(shown);
    expect(await acme.all('/v1/alerts')).toEqual(shown);
    expect(await acme.get(`/v1/alerts/${alerts[0].id}`)).toEqual(shown[0]);
    expect(JSON.stringify(await acme.request('GET', '/v1/alerts?format=csv'))).toMatch(
      /^(?!.*C-17).*Blue van/,
    );
    for (const each of [stream, ownStream]) each.close();

    await server.delete('/v1/vehicles/van');
    await server.settle();
    expect(await server.all('/v1/alerts?vehicleId=van')).toEqual([]);
    expect(await server.all('/v1/deliveries?vehicleId=van')).toEqual([]);
  });

  test("an owner is told that a vehicle of another's was near, but not which or where", async () => {
    await server.post('/v1/vehicles', [
      { vehicleId: 'ours', owner: 'acme' },
      { vehicleId: 'mate', owner: 'acme' },
      { vehicleId: 'theirs', owner: 'rival' },
    ]);
    await server.post('/v1/fences', {
      id: 'near',
      around: { vehicles: ['mate', 'theirs'] },
      radiusMeters: 100,
      vehicles: ['ours'],
    });
    await send(
      ['mate', 'theirs', 'ours'].map((vehicleId, step) => ({
        vehicleId,
        timestamp: ago(9 - step),
        ...place(20 * step),
      })),
    );
    await eventually(async () => (await server.all('/v1/alerts?fenceId=near')).length === 2);
    for (const list of ['alerts', 'visits']) {
      const others = async (client) =>
        (await client.all(`/v1/${list}?fenceId=near`)).map(({ aroundVehicleId }) => aroundVehicleId).sort();
      expect(await others(server)).toEqual(['mate', 'theirs']);
      expect(await others(acme)).toEqual(['mate', undefined]);
    }
    const hidden = (await acme.all('/v1/alerts?fenceId=near')).find(
      ({ aroundVehicleId }) => !aroundVehicleId,
    );
    expect(JSON.stringify(hidden)).not.toMatch(/center|distanceMeters|rival/);
  });

  test('an alarm is sent once, even from a tracker that has never had a fix', async () => {
    await server.post('/v1/fences', {
      id: 'sos',
      everywhere: true,
      alarms: true,
      notify: [{ webhook: `${hooks.url}/sos` }],
    });
    const press = {
      vehicleId: 'button',
      timestamp: ago(-1),
      latitude: 0,
      longitude: 0,
      valid: false,
      alarm: 'sos',
    };
    await send(press, press, { vehicleId: 'button', timestamp: ago(-2), ...place(0), alarm: 'fall' }, press);
    const alerts = await server.all('/v1/alerts?fenceId=sos');
    expect(alerts.map(({ attributes, latitude }) => [attributes.alarm, latitude])).toEqual([
      ['sos', undefined],
      ['fall', place(0).latitude],
    ]);
    expect(await server.all('/v1/alerts?fenceId=sos&near=30.27,-97.74&radiusMeters=100')).toEqual([
      alerts[1],
    ]);
    await eventually(() => hooks.bodies('/sos').length === 2);
    expect(hooks.bodies('/sos').map(({ message }) => message)).toContainEqual(
      expect.stringMatching(/^button raised an alarm .*: sos\.$/),
    );
  });

  test('a request that raises very many alerts is judged in steps, and through a crash raises each once', {
    timeout: 300_000,
  }, async () => {
    const shuttles = await server.withKey({ role: 'owner', owner: 'shuttles' });
    await server.post(
      '/v1/vehicles',
      ['s0', 's1'].map((vehicleId) => ({ vehicleId, owner: 'shuttles' })),
    );
    await shuttles.post(
      '/v1/fences',
      Array.from({ length: 400 }, (_, number) => circle({ id: `w${number}` })),
    );
    const startMs = Date.now() - 86_400_000;
    // Each position enters or leaves every fence. The last is outside.
    const positions = Array.from({ length: 400 }, (_, step) => ({
      vehicleId: 's0',
      timestamp: startMs + 100_000 * step,
      ...place(step % 2 ? 1500 : 0),
    }));
    await server.post('/v1/positions', [...positions, { ...positions[0], vehicleId: 's1' }]);
    await server.restart('SIGKILL');
    await server.settle(280_000);
    expect(await server.get('/v1/status?owner=shuttles')).toMatchObject({
      alerts: 160_400,
      positions: 401,
      late: 0,
    });
  });

  test('a large edit is checked in steps, and through a crash raises each alert once', {
    timeout: 180_000,
  }, async () => {
    const fleet = await server.withKey({ role: 'owner', owner: 'fleet' });
    const vehicleIds = Array.from({ length: 1200 }, (_, number) => `t${number}`);
    await server.post(
      '/v1/vehicles',
      vehicleIds.map((vehicleId) => ({ vehicleId, owner: 'fleet' })),
    );
    await send(vehicleIds.map((vehicleId) => ({ vehicleId, ...place(5000) })));
    await fleet.post(
      '/v1/fences',
      Array.from({ length: 20 }, (_, number) => circle({ id: `k${number}`, rule: 'keep-in' })),
    );
    await server.restart('SIGKILL');
    await server.settle();
    expect(await server.get('/v1/status?owner=fleet')).toMatchObject({ alerts: 24_000 });
  });
}
