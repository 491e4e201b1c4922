import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Deploy, embedded, runCommand, startServer } from '../harness.ts';
import { connectKafkaUser } from '../kafka-user.ts';
import { startWebhookReceiver } from '../receivers/webhook.ts';

const point = (longitude, latitude) => ({ type: 'Point', coordinates: [longitude, latitude] });
const feature = (properties) => ({ type: 'Feature', geometry: point(9.2, 47.1), properties });

export function fenceImportsContract(deploy: Deploy) {
  let server;
  let receiver;
  beforeAll(async () => {
    receiver = await startWebhookReceiver();
    server = await startServer({ ...deploy(), ...receiver.variables });
  });
  afterAll(() => Promise.all([server?.remove(), receiver?.stop()]));

  const ownerNamed = (owner) => server.withKey({ role: 'owner', owner });
  /** The two ways to import, which must agree. */
  const importers = {
    'the route': (client, text, option) =>
      client.post(`/v1/fence-files${option ? `?${option}=true` : ''}`, text),
    'the command': async (client, text, option) => {
      const args = ['import', '-', '--key', client.key, ...(option ? [`--${option}`] : [])];
      expect(await runCommand(args, server.environment, text)).toMatchObject({ code: 0 });
    },
  };

  test('fences in known layouts raise the right alerts, and no others', async () => {
    const client = await ownerNamed('layouts');
    await server.put('/v1/vehicles/van', { owner: 'layouts' });
    await client.post(
      '/v1/fence-files',
      'id,name,area,attributes,calendarid\n1,Yard,"CIRCLE (47.1 9.2, 150)",{},',
    );
    const shapes = 'shape_id,shape_pt_sequence,shape_pt_lat,shape_pt_lon\nA,0,47.09,9.2\nA,1,47.11,9.2';
    await client.post('/v1/fence-files?radiusMeters=50', shapes);
    const ended = feature({
      geometryId: 'site-7',
      radius: 200,
      validityTime: { expiredTime: '2024-01-01T00:00:00' },
    });
    expect((await client.post('/v1/fence-files', ended)).warnings).toEqual([
      expect.stringContaining('has ended'),
    ]);
    await client.post('/v1/fences', [
      feature({ id: 'for-another', radius: '0.5 km', vehicles: 'van-1' }),
      feature({ id: 'for-this', radius: '0.5 km', vehicles: 'van-1, van' }),
    ]);
    await server.post('/v1/positions', { vehicleId: 'van', latitude: 47.1, longitude: 9.2 });
    await server.settle();
    expect((await client.all('/v1/alerts')).map(({ fenceId }) => fenceId).sort()).toEqual([
      '1',
      'A',
      'for-this',
    ]);
  });

  test('a mistyped rule is refused, and a mistyped name is reported', async () => {
    expect(await server.request('POST', '/v1/fences', feature({ radius: 5, rule: 'keep-ot' }))).toMatchObject(
      {
        status: 400,
        body: { field: 'rule' },
      },
    );
    const client = await ownerNamed('typos');
    expect((await client.post('/v1/fences', feature({ radius: 5, dwelSeconds: 60 }))).warnings).toEqual([
      expect.stringContaining('looks like dwellSeconds'),
    ]);
  });

  test.skipIf(deploy === embedded)('a Feature on the fences topic is read as one over HTTP is', async () => {
    const user = await connectKafkaUser(server.environment);
    await user.produce('fences', [
      ['scoped', feature({ radius: '0.5 km', vehicles: 'van-1', silentSecs: '2 min', confirmSecnds: 5 })],
      ['mistyped', feature({ radius: 5, rule: 'keep-ot' })],
    ]);
    await user.close();
    expect(await server.settle()).toMatchObject({ rejected: 1 });
    expect(await server.get('/v1/fences/scoped')).toMatchObject({
      radiusMeters: 500,
      vehicles: ['van-1'],
      silentSeconds: 120,
    });
    expect((await server.request('GET', '/v1/fences/mistyped')).status).toBe(404);
    expect(server.output).toContain('looks like confirmSeconds');
  });

  test.each(Object.keys(importers))('%s keeps what a file does not state', async (way) => {
    const client = await ownerNamed(way);
    const run = (text, option = '') => importers[way](client, text, option);
    const stored = {
      name: 'Night yard',
      rule: 'keep-out',
      marginMeters: 5,
      dwellSeconds: 60,
      vehicles: [],
      properties: { site: 7, gate: 'old' },
    };
    const [text, kept] = [{ sms: '+15125550100' }, { email: 'kept@example.com', types: ['breach'] }];
    const notify = [text, kept, { email: 'old@example.com' }];
    await client.put('/v1/fences/yard', { geometry: point(9, 47), radiusMeters: 50, ...stored, notify });
    const tether = { vehicleId: 'a', latitude: 1, longitude: 1, distance: 5 };
    await client.post('/v1/fences', { ...tether, phoneNumber: text.sms, rule: 'watch' });
    const before = await client.get('/v1/fences/yard');

    const file =
      'id,lat,lon,radius,gate,rule,notify_email\nyard,47.1,9.2,80,new,,kept@example.com;new@example.com';
    await run(file, 'preview');
    expect(await client.get('/v1/fences/yard')).toEqual(before);
    await run(file);
    expect(await client.get('/v1/fences/yard')).toEqual({
      ...before,
      geometry: point(9.2, 47.1),
      radiusMeters: 80,
      properties: { site: 7, gate: 'new' },
      notify: [text, kept, { email: 'new@example.com' }],
    });
    await run('vehicleId,lat,lon,distance\na,2,2,9');
    expect(await client.get('/v1/fences/tether:a')).toMatchObject({
      radiusMeters: 9,
      rule: 'watch',
      notify: [text],
    });

    const triangle = {
      type: 'Polygon',
      coordinates: [
        [
          [1, 1],
          [2, 1],
          [2, 2],
          [1, 1],
        ],
      ],
    };
    await run(JSON.stringify({ id: 'yard', geometry: triangle, notify: [kept] }));
    const { radiusMeters, ...polygon } = await client.get('/v1/fences/yard');
    expect([radiusMeters, polygon.rule, polygon.notify]).toEqual([undefined, 'keep-out', [kept]]);

    await run('id,lat,lon,radius\nyard,47.1,9.2,80', 'overwrite');
    expect(await client.get('/v1/fences/yard')).toEqual({
      id: 'yard',
      owner: way,
      name: 'yard',
      rule: 'watch',
      marginMeters: 20,
      geometry: point(9.2, 47.1),
      radiusMeters: 80,
    });
  });

  test('a preview says what becomes of each fence, and its stamp holds only while that is true', async () => {
    const client = await ownerNamed('previews');
    const header = 'id,name,lat,lon,radius,notify_email';
    await client.post(
      '/v1/fence-files',
      `${header}\n1,Mill,1,1,5,a@example.com\nb,Barn,1,1,5,\nc,Cave,1,1,5,`,
    );
    const file = `${header}\nd,Dock,1,1,5,\nc,Cave,1,1,5,\nb,Barn,1,1,9,\n1,Pond,2,2,5,`;
    const preview = () => client.post('/v1/fence-files?replace=true&preview=true', file);
    const { stamp, ...plan } = await preview();
    expect(plan).toMatchObject({
      saved: 0,
      counts: { added: 1, changed: 1, replaced: 1, unchanged: 1 },
      fences: [
        { id: '1', outcome: 'replaced', changes: ['name', 'geometry'], losses: ['notify'] },
        { id: 'b', outcome: 'changed', changes: ['radiusMeters'], losses: [] },
        { id: 'd', outcome: 'added' },
        { id: 'c', outcome: 'unchanged' },
      ],
    });
    await client.delete('/v1/fences/b');
    const save = (stamp) => client.request('POST', `/v1/fence-files?replace=true&stamp=${stamp}`, file);
    expect((await save(stamp)).status).toBe(412);
    expect((await client.all('/v1/fences')).map(({ name }) => name)).toEqual(['Mill', 'Cave']);
    expect(await save((await preview()).stamp)).toMatchObject({ status: 201, body: { saved: 4 } });
  });

  test("an import and the map's names show nothing of another owner's", async () => {
    await server.put('/v1/vehicles/hidden', { owner: 'hider', name: 'Secret van' });
    const fence = { vehicleId: 'hidden', latitude: 3, longitude: 3, distance: 5 };
    const [hider, seeker] = [await ownerNamed('hider'), await ownerNamed('seeker')];
    await hider.post('/v1/fences', { ...fence, phoneNumber: '+15125550100' });
    const send = (client, sent) =>
      client.request('POST', '/v1/fence-imports', { items: [{ fence: sent, unstated: [] }] });
    expect((await send(seeker, { ...fence, owner: 'hider' })).status).toBe(403);
    expect((await send(await server.withKey({ role: 'viewer', owner: 'hider' }), fence)).status).toBe(403);
    expect((await send(seeker, fence)).body.counts).toMatchObject({ added: 1 });
    expect((await seeker.get('/v1/fences/tether:hidden')).notify).toBeUndefined();
    const nameFor = async (client) => (await client.get('/v1/map/fences?bbox=2,2,4,4')).items[0].name;
    expect([await nameFor(hider), await nameFor(seeker)]).toEqual([
      'Tether of Secret van',
      'Tether of hidden',
    ]);
  });

  test('the command saves nothing if a later batch would replace an unrelated fence', async () => {
    const client = await ownerNamed('batches');
    await client.put('/v1/fences/5001', { name: 'Mill', geometry: point(1, 1), radiusMeters: 5 });
    const rows = Array.from({ length: 5002 }, (_, id) => `${id},2,2,5`);
    const result = await runCommand(
      ['import', '-', '--key', client.key],
      server.environment,
      `id,lat,lon,radius\n${rows.join('\n')}`,
    );
    expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('would replace "Mill"') });
    expect(await client.all('/v1/fences')).toHaveLength(1);
  });

  test("an import keeps a webhook's secret and password", async () => {
    const webhook = `${receiver.url.replace('//', '//me:hush@')}/hook`;
    const secret = 'whsec_c2VjcmV0LW9mLXRoZS1ob29rLTEyMzQ1Ng==';
    await server.put('/v1/fences/signed', {
      geometry: point(5, 5),
      radiusMeters: 5,
      notify: [{ webhook, secret }],
    });
    await server.post(
      '/v1/fence-files',
      `id,lat,lon,radius,notify_webhook\nsigned,6,6,50,${receiver.url}/hook`,
    );
    await server.post('/v1/positions', {
      vehicleId: 'signer',
      latitude: 6.001,
      longitude: 6,
      timestamp: Date.now() - 90_000,
    });
    await server.post('/v1/positions', { vehicleId: 'signer', latitude: 6, longitude: 6 });
    await expect.poll(() => receiver.requests.length, { timeout: 50_000 }).toBe(1);
    expect(receiver.requests[0].headers).toMatchObject({
      authorization: `Basic ${btoa('me:hush')}`,
      'webhook-signature': expect.stringMatching(/^v1,/),
    });
  });
}
