import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Deploy, eventually, runCommand, startServer } from '../harness.ts';
import { brief, CENTER, circle, iso, place } from '../scenario.ts';

const position = (vehicleId, seconds, meters, extras = {}) => ({
  vehicleId,
  timestamp: iso(seconds),
  ...place(meters),
  ...extras,
});

/** Positions in, alerts out: what every runtime must do. Each test has vehicles and fences of its own. */
export function mainJobContract(deploy: Deploy) {
  let server;
  beforeAll(async () => {
    server = await startServer(deploy());
  });
  afterAll(() => server?.remove());

  const fenceFor = (vehicleId, fields = {}) =>
    server.post('/v1/fences', circle({ id: vehicleId, vehicles: [vehicleId], ...fields }));
  async function alertsOf(vehicleId) {
    await server.settle();
    return server.all(`/v1/alerts?vehicleId=${encodeURIComponent(vehicleId)}`);
  }
  const storyOf = async (vehicleId) =>
    (await alertsOf(vehicleId)).map((alert) => brief({ ...alert, fenceId: 'f' }));

  test('a tethered vehicle strays: one alert, which can be searched with its position', async () => {
    await server.post('/v1/positions', position('car', 0, 0));
    const tether = await server.post('/v1/fences', { vehicleId: 'car', distance: 1000 });
    expect(tether).toMatchObject({ id: 'tether:car', rule: 'keep-in', radiusMeters: 1000 });
    const track = [
      position('car', 30, 1500),
      position('car', 10, 999),
      position('car', 20, 1001, { speed: 42 }),
    ];
    const answer = await server.request('POST', '/v1/positions', track);
    expect([answer.status, answer.body]).toEqual([202, { accepted: 3, rejected: [] }]);

    expect(await alertsOf('car')).toMatchObject([
      {
        type: 'breach',
        timestamp: iso(20),
        speed: 42,
        distanceMeters: 1001,
        thresholdMeters: 1000,
        center: CENTER,
      },
    ]);
    expect(await server.get('/v1/vehicles/car')).toMatchObject({
      timestamp: iso(30),
      visits: [],
      breaches: [{ start: iso(20) }],
    });
    const history = await server.all('/v1/positions?vehicleId=car');
    expect(history.map(({ timestamp }) => timestamp)).toEqual([0, 10, 20, 30].map(iso));
  });

  test('repeats change nothing, and a late position is stored and counted but moves nothing', async () => {
    await fenceFor('van');
    const track = [position('van', 0, 5000), position('van', 10, 0), position('van', 10, 5)];
    await server.post('/v1/positions', track);
    const before = await server.settle();
    await server.post('/v1/positions', track);
    expect(await server.settle()).toEqual(before);
    await server.post('/v1/positions', position('van', 5, 4000));
    expect(await server.settle()).toEqual({
      ...before,
      positions: before.positions + 1,
      late: before.late + 1,
    });
    expect(await server.get('/v1/vehicles/van')).toMatchObject(place(5));
  });

  test('bad input is set aside with a reason, and costs the rest nothing', async () => {
    const lines = [{ vehicleId: 'bad', latitude: null, longitude: 1 }, position('good', 0, 0)].map((one) =>
      JSON.stringify(one),
    );
    const receipt = await server.post('/v1/positions', `${lines.join('\n')}\n{oops\n`);
    expect(receipt).toMatchObject({
      accepted: 1,
      rejected: [{ index: 0, reason: /latitude/ }, { index: 2 }],
    });
    const none = await server.request('POST', '/v1/positions', {
      vehicleId: 'bad',
      latitude: 0,
      longitude: 0,
    });
    expect([none.status, none.headers.get('content-type')]).toEqual([
      400,
      'application/problem+json; charset=utf-8',
    ]);
    await server.settle();
    expect((await server.all('/v1/rejected')).map(({ origin }) => origin)).toEqual(['http', 'http', 'http']);

    const fences = await server.request('POST', '/v1/fences', [
      circle({ id: 'fine' }),
      circle({ radiusMeters: -1 }),
    ]);
    expect(fences.body).toMatchObject({ status: 400, field: '1.radiusMeters' });
    expect((await server.request('GET', '/v1/fences/fine')).status).toBe(404);
  });

  test('a body may be gzipped', async () => {
    const body = gzipSync(JSON.stringify(position('zipped', 0, 0)));
    expect(
      (await server.request('POST', '/v1/positions', body, { 'content-encoding': 'gzip' })).body.accepted,
    ).toBe(1);
  });

  test.each(['__proto__', 'a:b/c{d}', '🚚 7', 'x'.repeat(256)])('the id %s works everywhere', async (id) => {
    const path = encodeURIComponent(id);
    await server.put(`/v1/vehicles/${path}`, { tags: [id], owner: id });
    await server.put(`/v1/fences/${path}`, circle({ id, tags: [id], owner: id }));
    await server.post('/v1/positions', position(id, 0, 0));
    expect(await alertsOf(id)).toMatchObject([{ vehicleId: id, fenceId: id, owner: id }]);
    expect(await server.get(`/v1/vehicles/${path}`)).toMatchObject({
      vehicleId: id,
      visits: [{ fenceId: id }],
    });
    await server.delete(`/v1/fences/${path}?owner=${path}`);
    expect(await storyOf(id)).toEqual(['enter@0 initial', 'exit@0 deleted']);
  });

  test("a fence's life leaves no visit open and invents none", async () => {
    await server.post('/v1/positions', position('parked', 0, 500));
    await fenceFor('parked');
    await fenceFor('parked', { name: 'Renamed' });
    await fenceFor('parked', { radiusMeters: 100 });
    await server.post('/v1/positions', position('parked', 10, 0));
    await server.delete('/v1/fences/parked');
    expect(await storyOf('parked')).toEqual([
      'enter@0 initial',
      'exit@0 reshaped',
      'enter@10',
      'exit@10 deleted',
    ]);
    expect(await server.all('/v1/visits?vehicleId=parked&open=true')).toEqual([]);
  });

  test('a backlog sent newest first flaps nothing, and its visit is found once', async () => {
    await fenceFor('tunnel');
    await server.post('/v1/positions', [position('tunnel', 0, 5000), position('tunnel', 70, 5000)]);
    const backlog = [5000, 0, 0, 0, 5000, 5000].map((meters, step) =>
      position('tunnel', 10 * (step + 1), meters),
    );
    for (const late of backlog.toReversed()) await server.post('/v1/positions', late);
    const found = await alertsOf('tunnel');
    expect(found).toMatchObject([
      { type: 'enter', timestamp: iso(20), late: true },
      { type: 'exit', timestamp: iso(50), late: true, visitId: found[0].visitId },
    ]);
    await server.post('/v1/positions', backlog);
    expect(await alertsOf('tunnel')).toEqual(found);
  });

  test('the stream carries alerts as they are raised, and resumes where it left off', async () => {
    await fenceFor('streamed');
    const path = '/v1/alerts/stream?vehicleId=streamed';
    const stream = await server.stream(path);
    await server.post(
      '/v1/positions',
      [0, 5000, 0].map((meters, step) => position('streamed', step, meters)),
    );
    await eventually(() => stream.events.length === 3);
    stream.close();
    await server.post('/v1/positions', position('streamed', 3, 5000));
    const resumed = await server.stream(path, stream.events[0].id);
    await eventually(() => resumed.events.length === 3);
    resumed.close();
    expect([stream.events[0], ...resumed.events].map(({ data }) => data)).toEqual(await alertsOf('streamed'));
  });

  test('timers fire with no further position, and survive a crash', async () => {
    await fenceFor('sleeper', { dwellSeconds: 2, silentSeconds: 3 });
    const nowMs = Date.now();
    await server.post('/v1/positions', { vehicleId: 'sleeper', ...CENTER, timestamp: nowMs });
    await server.restart('SIGKILL');
    const alerts = await eventually(async () => {
      const raised = await alertsOf('sleeper');
      return raised.length === 3 && raised;
    });
    expect(alerts.map(({ type, timestamp }) => [type, Date.parse(timestamp) - nowMs])).toEqual([
      ['enter', 0],
      ['dwell', 2000],
      ['silent', 3000],
    ]);
  });

  test('an erased vehicle stays erased through a crash', async () => {
    await server.post('/v1/fences', { vehicleId: 'gone', ...CENTER, distance: 1000 });
    await server.post('/v1/positions', [
      position('gone', 0, 0),
      position('gone', 10, 5000),
      { vehicleId: 'gone' },
    ]);
    await server.delete('/v1/vehicles/gone');
    await server.restart('SIGKILL');
    await server.settle();
    for (const list of ['positions', 'alerts', 'visits', 'rejected']) {
      expect(await server.all(`/v1/${list}?vehicleId=gone`)).toEqual([]);
    }
    for (const path of ['vehicles/gone', 'fences/tether:gone'])
      expect((await server.request('GET', `/v1/${path}`)).status).toBe(404);
  });

  test('fences are found by place, property and the time that they are armed', async () => {
    const event = (id, meters, fields) => {
      const { latitude, longitude } = place(100_000 + meters);
      return {
        id,
        geometry: { type: 'Point', coordinates: [longitude, latitude] },
        radiusMeters: 100,
        ...fields,
      };
    };
    const tonight = { timeZone: 'UTC', windows: [{ days: ['mon'], from: '20:00', to: '23:00' }] };
    await server.post('/v1/fences', [
      event('jazz', 900, { properties: { kind: 'gig' }, schedule: tonight }),
      event('rock', 300, { properties: { kind: 'gig' }, startsAt: iso(70_000), endsAt: iso(80_000) }),
      event('over', 0, { properties: { kind: 'gig' }, endsAt: iso(0) }),
      event('fair', 150, { properties: { kind: 'market' } }),
      event('afar', 9000, { properties: { kind: 'gig' } }),
    ]);
    const { latitude, longitude } = place(100_000);
    const near = `near=${latitude},${longitude}&radiusMeters=2000`;
    const ids = async (query) => (await server.all(`/v1/fences?${query}`, 1)).map(({ id }) => id);
    expect(await ids(near)).toEqual(['over', 'fair', 'rock', 'jazz']);
    expect(await ids(`${near}&prop.kind=gig&from=${iso(18 * 3600)}&to=${iso(24 * 3600)}`)).toEqual([
      'rock',
      'jazz',
    ]);
    expect(await ids(`${near}&from=${iso(30 * 3600)}&to=${iso(50 * 3600)}`)).toEqual(['fair']);
    expect(await ids('inFence=fair')).toEqual(['fair', 'over', 'rock']);
    expect((await server.request('GET', '/v1/fences?bbox=1,2,3')).body).toMatchObject({
      status: 400,
      field: 'bbox',
    });
  });

  test('probes, metrics and the status command tell how it is doing', async () => {
    for (const path of ['/healthz', '/readyz', '/docs'])
      expect((await fetch(server.url + path)).status).toBe(200);
    expect(await (await fetch(`${server.url}/metrics`)).text()).toContain('fenceline_lag{stage="geofence"}');
    const { code, stdout } = await runCommand(['status'], server.environment);
    expect([code, stdout]).toEqual([0, expect.stringMatching(/^lag +0$/m)]);
  });

  test('SIGTERM ends it cleanly, streams and all', async () => {
    const stream = await server.stream('/v1/alerts/stream');
    const before = await server.settle();
    await server.post('/v1/positions', position('last', 0, 9000));
    expect(await server.stop()).toBe(0);
    await stream.ended;
    await server.start();
    expect((await server.settle()).positions).toBe(before.positions + 1);
  });
}
