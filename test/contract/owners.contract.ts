import { afterAll, beforeAll, expect, test } from 'vitest';
import { Client } from '../client.ts';
import { type Deploy, eventually, runCommand, startServer } from '../harness.ts';
import { CENTER, circle, place } from '../scenario.ts';

/** Everything of acme's has this in it, so that one search of an answer finds any leak. */
const MARK = 'acme-only';
const WEBHOOK_SECRET = 'whsec_c2VjcmV0LW9mLXRoZS1ob29rLTEyMzQ1Ng==';
const DEVICE_PATHS = /^\/v1\/(devices\/|positions$)/;

export function ownersContract(deploy: Deploy) {
  let server;
  const clients = {};
  const ids = {};

  beforeAll(async () => {
    server = await startServer(deploy());
    await server.post('/v1/vehicles', [
      { vehicleId: `${MARK}-van`, owner: 'acme' },
      { vehicleId: 'rival-van', owner: 'rival' },
    ]);
    const acme = await server.withKey({ role: 'owner', owner: 'acme' });
    Object.assign(clients, {
      acme,
      rival: await server.withKey({ role: 'owner', owner: 'rival' }),
      viewer: await server.withKey({ role: 'viewer', owner: 'rival' }),
      device: await server.withKey({ role: 'device', vehicleId: 'rival-van' }),
    });
    const notify = [
      { sms: '+15125550100' },
      { webhook: 'https://example.com/hook', secret: WEBHOOK_SECRET, types: ['cross'] },
    ];
    await acme.post('/v1/fences', circle({ id: `${MARK}-fence`, rule: 'keep-out', notify }));
    await acme.post('/v1/positions', [
      { vehicleId: `${MARK}-van`, ...CENTER, attributes: { available: true } },
      { vehicleId: `${MARK}-van` },
    ]);
    await acme.post('/v1/orders', { orderId: `${MARK}-order`, ...CENTER });
    await server.settle();
    Object.assign(ids, {
      vehicles: `${MARK}-van`,
      fences: `${MARK}-fence`,
      orders: `${MARK}-order`,
      alerts: (await acme.all('/v1/alerts'))[0].id,
      deliveries: (await eventually(async () => (await acme.all('/v1/deliveries'))[0])).id,
      keys: (await acme.post('/v1/keys', { role: 'viewer', name: MARK })).id,
      links: (await acme.post('/v1/links', { vehicleId: `${MARK}-van`, name: MARK })).id,
      'report-schedules': (
        await acme.put(`/v1/report-schedules/${MARK}-report`, {
          report: 'driving',
          every: 'day',
          email: ['a@example.com'],
        })
      ).id,
    });
  });
  afterAll(() => server?.remove());

  /** Every route of the OpenAPI document, aimed at acme's things. */
  async function routes() {
    const { paths } = await server.get('/openapi.json');
    return Object.entries(paths)
      .filter(([template]) => template.startsWith('/v1/'))
      .flatMap(([template, operations]) =>
        Object.entries(operations).map(([method, operation]) => {
          // A key in the path names nothing of acme's, and the one in the header comes first.
          const namesOne = template.includes('{') && !template.endsWith('{key}');
          const id = ids[template.split('/')[2]];
          if (namesOne && !id) throw new Error(`Give this test something of acme's for ${template}`);
          const wantsBox = operation.parameters?.some(({ name }) => name === 'bbox');
          const path = template.replace(/\{\w+\}/, id ?? 'wrong') + (wantsBox ? '?bbox=-180,-90,180,90' : '');
          const isStream = JSON.stringify(operation.responses).includes('text/event-stream');
          const isSearch = template === '/v1/vehicles/nearest';
          const answer = /\/orders\/.*(accept|decline)/.test(template) ? { vehicleId: ids.vehicles } : {};
          const body = isSearch ? [CENTER] : answer;
          return {
            method: method.toUpperCase(),
            template,
            path,
            namesOne,
            isStream,
            onlyReads: method === 'get' || isSearch || template === '/v1/map/names',
            body: method === 'get' ? undefined : body,
          };
        }),
      );
  }

  test('every route needs a key, and a role that may call it', async () => {
    const all = await routes();
    expect(all.length).toBeGreaterThan(25);
    for (const { method, template, path, onlyReads, body } of all) {
      const statusAs = async (client) =>
        `${method} ${template} ${(await client.request(method, path, body)).status}`;
      const isReport = DEVICE_PATHS.test(template) && (method === 'POST' || template !== '/v1/positions');
      // OwnTracks is refused with 503, since it deletes a fix at any 4xx.
      const [unknown, forbidden] = template.endsWith('owntracks') ? [/ 503$/, / 503$/] : [/ 401$/, / 403$/];
      for (const key of ['', 'wrong']) expect(await statusAs(new Client(server.url, key))).toMatch(unknown);
      if (!isReport) expect(await statusAs(clients.device)).toMatch(/ 403$/);
      if (!onlyReads || isReport) expect(await statusAs(clients.viewer)).toMatch(forbidden);
    }
  });

  test("no route shows or changes another owner's things", async () => {
    const snapshot = () =>
      Promise.all(
        ['fences', 'vehicles', 'orders', 'keys', 'links', 'report-schedules'].map((list) =>
          clients.acme.all(`/v1/${list}`),
        ),
      );
    const before = await snapshot();
    for (const { method, template, path, namesOne, isStream, onlyReads, body } of await routes()) {
      if (isStream) continue;
      for (const client of onlyReads ? [clients.rival, clients.viewer] : [clients.rival]) {
        const answer = await client.request(method, path, body);
        // The ids of fences and schedules are each owner's own, so this PUT is about one of the rival's.
        const isOwnName = method === 'PUT' && /fences|report-schedules/.test(template);
        if (namesOne && !isOwnName) expect(`${method} ${template} ${answer.status}`).toMatch(/ 404$/);
        else expect(`${template} ${JSON.stringify(answer.body)}`).not.toContain(MARK);
        if (DEVICE_PATHS.test(template)) continue;
        const asAcme = await client.request(
          method,
          `${path}${path.includes('?') ? '&' : '?'}owner=acme`,
          body,
        );
        expect(`${method} ${template} ${asAcme.status}`).toMatch(/ 403$/);
      }
    }
    expect(await snapshot()).toEqual(before);
    expect(await clients.viewer.settle()).toMatchObject({ positions: 0, alerts: 0, vehicles: 1, fences: 0 });
    expect(await clients.acme.settle()).toMatchObject({
      positions: 1,
      alerts: 1,
      rejected: 1,
      vehicles: 1,
      fences: 1,
    });
  });

  test("no stream carries another owner's events", async () => {
    const paths = (await routes()).filter(({ isStream }) => isStream).map(({ path }) => path);
    const open = (client) => Promise.all(paths.map((path) => client.stream(path)));
    const [own, others] = [await open(clients.acme), await open(clients.rival)];
    await clients.acme.post('/v1/positions', { vehicleId: ids.vehicles, ...place(5000) });
    await clients.acme.post(`/v1/orders/${ids.orders}/cancel`);
    await eventually(() => own.every(({ events }) => JSON.stringify(events).includes(MARK)));
    await server.settle();
    for (const stream of [...own, ...others]) stream.close();
    expect(JSON.stringify(others.map(({ events }) => events))).not.toContain(MARK);
  });

  test('nobody reports for, tethers to, or takes a vehicle that is not theirs', async () => {
    const { rival, device } = clients;
    for (const client of [rival, device]) {
      expect(
        (await client.request('POST', '/v1/positions', { vehicleId: ids.vehicles, ...CENTER })).status,
      ).toBe(400);
    }
    expect(
      (await rival.request('POST', '/v1/fences', { vehicleId: ids.vehicles, distance: 100 })).status,
    ).toBe(400);
    expect((await rival.request('POST', '/v1/fences', circle({ owner: 'acme' }))).status).toBe(403);
    expect((await rival.request('PUT', '/v1/vehicles/rival-van', { owner: 'acme' })).status).toBe(403);
    expect((await rival.request('PUT', '/v1/vehicles/unclaimed', { owner: 'rival' })).status).toBe(404);
    expect((await rival.request('POST', '/v1/keys', { role: 'admin' })).status).toBe(403);
    expect(
      (await rival.request('POST', '/v1/keys', { role: 'device', vehicleId: ids.vehicles })).status,
    ).toBe(404);
  });

  test("a search's plan counts nothing of another owner's", async () => {
    const { plan } = await clients.rival.get(`/v1/positions?vehicleId=${ids.vehicles}&explain=true`);
    expect(plan).toEqual({ store: expect.any(String), rounds: 1, candidates: 0, matches: 0 });
  });

  test('a device key takes a numeric vehicle id as its text', async () => {
    expect((await server.post('/v1/keys', { role: 'device', vehicleId: 77 })).vehicleId).toBe('77');
  });

  test('data stays with the owner at the time, and so does a device key', async () => {
    const { acme, rival, device } = clients;
    await device.post('/v1/positions', place(7000));
    await server.put('/v1/vehicles/rival-van', { owner: 'acme' });
    expect((await device.request('POST', '/v1/positions', CENTER)).status).toBe(401);
    await acme.post('/v1/positions', { vehicleId: 'rival-van', ...place(8000) });
    await acme.delete('/v1/vehicles/rival-van');
    await server.settle();
    expect(await rival.all('/v1/positions')).toMatchObject([place(7000)]);
    expect(await acme.all('/v1/positions?vehicleId=rival-van')).toEqual([]);
  });

  test('keys are made, listed and revoked from the command line, and a revoked key ends its streams', async () => {
    const keys = (...args) => runCommand(['keys', ...args], server.environment);
    const made = await keys('create', '--role', 'viewer', '--owner', 'acme', '--name', 'screen');
    const viewer = new Client(server.url, made.stdout.trim());
    const stream = await viewer.stream('/v1/alerts/stream');
    const listed = (await keys('list')).stdout;
    expect(listed).not.toContain(viewer.key);
    await keys('revoke', listed.match(/^(\w+)\t.*"screen"/m)[1]);
    expect((await viewer.request('GET', '/v1/status')).status).toBe(401);
    await stream.ended;
    expect(stream.events.at(-1)).toMatchObject({
      event: 'refused',
      data: { detail: expect.stringContaining('revoked') },
    });
  });

  test('no key outlives the one that makes it', async () => {
    const [sooner, expiresAt, later] = [2090, 2091, 2092].map((year) => `${year}-01-01T00:00:00.000Z`);
    const maker = await server.withKey({ role: 'owner', owner: 'temp', name: 'Ann', expiresAt });
    const make = (fields) => maker.request('POST', '/v1/keys', { role: 'viewer', ...fields });
    expect((await make({})).body.expiresAt).toBe(expiresAt);
    expect((await make({ expiresAt: '2090-01-01T01:00+01:00' })).body.expiresAt).toBe(sooner);
    expect(await make({ expiresAt: later })).toMatchObject({ status: 403, body: { field: 'expiresAt' } });
    for (const bad of ['2020-01-01T00:00:00Z', 'soon'])
      expect(await make({ expiresAt: bad })).toMatchObject({ status: 400, body: { field: 'expiresAt' } });
    expect(await maker.all('/v1/keys?q=aNN')).toMatchObject([{ name: 'Ann', current: true }]);
    expect(await maker.all('/v1/keys?role=viewer,device')).toHaveLength(2);
  });

  test('an expired key is refused with the cause, also on a stream that is open', async () => {
    let viewer;
    let stream;
    // On a busy machine, a key can expire before its stream has opened.
    for (let lifeMs = 1500; stream?.status !== 200; lifeMs *= 2) {
      const expiresAt = new Date(Date.now() + lifeMs).toISOString();
      const made = await server.request('POST', '/v1/keys', { role: 'viewer', owner: 'brief', expiresAt });
      viewer = new Client(server.url, made.body.key);
      stream = await viewer.stream('/v1/alerts/stream');
    }
    await stream.ended;
    const detail = expect.stringMatching(/^This key expired at 2/);
    expect(stream.events).toMatchObject([{ event: 'refused', data: { detail } }]);
    expect(await viewer.request('GET', '/v1/status')).toMatchObject({ status: 401, body: { detail } });
    expect((await server.all('/v1/keys?owner=brief'))[0].expired).toBe(true);
  });

  test('secrets are not read back or logged', async () => {
    const fence = await clients.acme.get(`/v1/fences/${ids.fences}`);
    const answers = [
      fence,
      await clients.acme.put(`/v1/fences/${ids.fences}`, fence),
      await server.all('/v1/fences'),
    ];
    for (const secret of [WEBHOOK_SECRET, server.key, ...Object.values(clients).map(({ key }) => key)]) {
      expect(JSON.stringify(answers) + server.output).not.toContain(secret);
    }
  });
}
