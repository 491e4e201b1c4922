import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { LIMITS } from '../../schemas/limits.ts';
import { ADMIN_KEY, type Deploy, eventually, runCommand, startServer } from '../harness.ts';

const TIME = '2026-05-04T10:00:00.000Z';
const SECONDS = Date.parse(TIME) / 1000;
const place = { latitude: 47.1, longitude: 9.2 };
const forwarded = (id, change = {}) => ({
  position: { ...place, fixTime: TIME, valid: true, speed: 30, attributes: { alarm: 'sos' }, ...change },
  device: { id: 7, uniqueId: id },
});
const clientLocation = (second) => ({
  timestamp: new Date((SECONDS + second) * 1000).toISOString(),
  coords: { ...place, speed: 10 },
});

/** Each is one message of the vehicle `id`, as some sender writes it. */
const SHAPES = [
  (id) => ({ vehicleId: id, ...place, timestamp: TIME }),
  (id) => ({ vehicleId: id, signOfLife: 'heartbeat' }),
  (id) => ({ id, lat: 47.1, lon: 9.2, timestamp: SECONDS }),
  (id) => ({ id, batt: 50 }),
  (id) => ({ id, lat: 47.1, lon: 9.2, valid: false }),
  (id) => forwarded(id),
  (id) => forwarded(id, { valid: false }),
  (id) => ({ event: { type: 'deviceOffline' }, device: { uniqueId: id } }),
  (id) => ({ device_id: id, location: clientLocation(0) }),
  (id) => ({ device_id: id, location: [clientLocation(0)] }),
  (id) => ({ device_id: id, location: [] }),
  (id) => ({ device_id: id, location: { timestamp: TIME } }),
  (id) => ({ _type: 'location', vehicleId: id, lat: 47.1, lon: 9.2, tst: SECONDS }),
  () => ({ _type: 'lwt', tst: SECONDS }),
  () => ({ _type: 'status' }),
  () => ({ _type: 'encrypted', data: 'x' }),
  () => ({ type: 'FeatureCollection', features: [] }),
  () => ({}),
];
const NAMES = [
  'lat',
  'lon',
  'latitude',
  'timestamp',
  'valid',
  'speed',
  'attributes',
  '_type',
  'position',
  'x',
];
const FORMS = {
  json: (message) => JSON.stringify(message),
  list: (message) => JSON.stringify([message]),
  form: (message) => String(new URLSearchParams(message)),
  cut: (message) => JSON.stringify(message).slice(0, -1),
  empty: () => '',
  emptyList: () => '[]',
};
const messages = fc.record({
  shape: fc.constantFrom(...SHAPES),
  change: fc.oneof(
    fc.constant({}),
    fc.dictionary(fc.constantFrom(...NAMES), fc.jsonValue({ maxDepth: 1 }), { maxKeys: 2 }),
  ),
  form: fc.constantFrom('json', 'json', 'json', 'json', 'json', 'form', 'form', ...Object.keys(FORMS)),
});

/** Whatever a sender is answered 2xx for is stored, listed as rejected, or a sign of life. */
export function inputsContract(deploy: Deploy) {
  let server;
  beforeAll(async () => {
    server = await startServer({ ...deploy(), FENCELINE_MAPPING: 'traccar' });
  });
  afterAll(() => server?.remove());

  const keyFor = async (vehicleId) => (await server.withKey({ role: 'device', vehicleId })).key;
  const stored = async (vehicleId) => {
    await server.settle();
    return server.all(`/v1/positions?vehicleId=${vehicleId}`);
  };

  /** Unlike `fetch`, this can give a GET a body. */
  async function send(method, path, body = '', key = ADMIN_KEY) {
    const headers = {
      'content-length': Buffer.byteLength(body),
      ...(key && { authorization: `Bearer ${key}` }),
    };
    const [response] = await once(request(server.url + path, { method, headers }).end(body), 'response');
    return { status: response.statusCode, body: JSON.parse(await text(response)) };
  }

  async function totals() {
    await server.settle();
    const metrics = await server.get('/metrics');
    return {
      stored: (await server.all('/v1/positions')).length,
      rejected: (await server.all('/v1/rejected')).length,
      signsOfLife: Number(/^fenceline_signs_of_life_total\S* (\d+)/m.exec(metrics)?.[1] ?? 0),
    };
  }

  async function growthSince(before) {
    const now = await totals();
    return Object.fromEntries(Object.keys(now).map((kind) => [kind, now[kind] - before[kind]]));
  }

  const sample = (route) =>
    fc.sample(messages, { seed: 13, numRuns: 120 }).map(({ shape, change, form }, index) => {
      const id = `${route.replace(/\W+/g, '-')}-${index}`;
      return { id, body: FORMS[form]({ ...shape(id), ...change }) };
    });

  it.each([
    'POST /v1/positions',
    'POST /v1/devices/traccar',
    'GET /v1/devices/traccar',
    'POST /v1/devices/osmand',
    'GET /v1/devices/osmand',
    'POST /v1/devices/owntracks',
  ])('accounts for every message to %s', async (route) => {
    const [method, path] = route.split(' ');
    const hasReceipts = !path.endsWith('owntracks');
    const before = await totals();
    const answers = await Promise.all(
      sample(route).map(({ id, body }) => send(method, hasReceipts ? path : `${path}?u=${id}`, body)),
    );
    expect(answers.filter(({ status }) => status >= 500)).toEqual([]);
    // A request in which all is rejected is answered with 400, and has a receipt too.
    const taken = answers.filter(({ status, body }) => status < 300 || body.rejected).map(({ body }) => body);
    const growth = await growthSince(before);
    expect(growth.stored + growth.rejected + growth.signsOfLife).toBe(taken.length);
    expect(Math.min(...Object.values(growth))).toBeGreaterThan(0);
    if (!hasReceipts) return;
    const counts = taken.map((receipt) => [
      receipt.accepted,
      receipt.rejected.length,
      receipt.signsOfLife ?? 0,
    ]);
    expect(counts.filter(([a, b, c]) => a + b + c !== 1)).toEqual([]);
    expect([0, 1, 2].map((kind) => counts.filter((count) => count[kind] === 1).length)).toEqual(
      Object.values(growth),
    );
  });

  it('accounts for every record of the telemetry topic', async ({ skip }) => {
    if (!server.environment.FENCELINE_KAFKA_BROKERS) skip('one process has no such topic');
    const user = await (await import('../kafka-user.ts')).connectKafkaUser(server.environment);
    const before = await totals();
    const records = [...sample('kafka').map(({ id, body }) => [id, body]), ['deleted', null]];
    await user.produce('telemetry', records).finally(user.close);
    const growth = await growthSince(before);
    expect(growth.stored + growth.rejected + growth.signsOfLife).toBe(records.length);
    expect(Math.min(...Object.values(growth))).toBeGreaterThan(0);
  });

  it.each([
    ['two fixes in one form', 'lat=1&lon=2&lat=1.1&lon=2'],
    ['a form on each line', 'lat=1&lon=2&batt=5\nlat=1.1&lon=2.1&batt=5'],
    ['a multipart form', '--x\r\nContent-Disposition: form-data; name="lat"\r\n\r\n1.5\r\n--x--'],
    ['a row of CSV', '2026-05-04,47.1,9.2'],
    ['two numbers', '47.1 9.2'],
    ['NMEA', '$GPRMC,100000,A,4706.000,N,00912.000,E,10.0,0.0,040526,,*00'],
    ['NMEA in a form', 'data=$GPRMC,100000,A,4706.000,N,00912.000,E,10.0,0.0,040526,,*00'],
    ['a list of fixes under another name', '{"data":[{"lat":47.1,"lon":9.2}]}'],
  ])('lists %s as rejected, since a fix would be lost', async (_name, body) => {
    expect(await send('POST', '/v1/devices/osmand?id=unread', body)).toEqual({
      status: 200,
      body: { accepted: 0, rejected: [{ index: 0, reason: expect.any(String) }] },
    });
  });

  it('keeps every value of a parameter that the OsmAnd protocol repeats', async () => {
    const fields = (id) => `id=${id}&id=${id}&lat=1&lon=2&wifi=a,-70&wifi=b,-80`;
    await send('GET', `/v1/devices/osmand?${fields('wifi-query')}`);
    await send('POST', '/v1/devices/osmand', fields('wifi-form'));
    for (const id of ['wifi-query', 'wifi-form']) {
      expect(await stored(id)).toMatchObject([{ attributes: { wifi: ['a,-70', 'b,-80'] } }]);
    }
  });

  it("keeps the fields beside Traccar Client's location and in its extras, but no secret", async () => {
    const key = await keyFor('extras');
    const location = { ...clientLocation(0), extras: { route: 7, apiKey: 'hush', link: `https://h/${key}` } };
    await server.post(`/v1/devices/traccar?key=${key}`, { device_id: 'extras', driver: 'Al', location });
    expect((await stored('extras'))[0].attributes).toEqual({ driver: 'Al', route: 7, link: 'https://h/***' });
  });

  it('repeats no key in a rejection or an answer', async () => {
    const key = await keyFor('cut');
    const answers = [
      await send('POST', '/v1/devices/traccar', `{"device_id":"cut","k":"${key}",`, key),
      await send('POST', '/v1/positions', `id=cut&key=${ADMIN_KEY}`, key),
      await send('POST', `/v1/devices/owntracks/${key}`),
    ];
    expect(answers[2].body.detail).toContain('/v1/devices/owntracks/***');
    await server.settle();
    const listed = (await server.all('/v1/rejected')).filter(({ vehicleId }) => vehicleId === 'cut');
    expect(listed.map(({ input }) => input).sort()).toEqual([
      'id=cut&key=***',
      '{"device_id":"cut","k":"***",',
    ]);
  });

  it('stores what a Traccar server forwards, with its attributes', async () => {
    const attributes = { alarm: 'sos', odometer: 1234, batteryLevel: 80 };
    await server.post('/v1/devices/traccar', forwarded('forwarded', { attributes }));
    expect(await stored('forwarded')).toMatchObject([
      { ...place, timestamp: TIME, speed: 55.56, attributes: { alarm: 'sos', odometer: 1234, battery: 80 } },
    ]);
    expect(
      await server.post('/v1/devices/traccar', forwarded('forwarded', { valid: false, latitude: 48 })),
    ).toEqual({
      accepted: 0,
      signsOfLife: 1,
      rejected: [],
    });
    expect(await stored('forwarded')).toHaveLength(1);
  });

  it('gives the vehicle the alarm of a message with no new fix, and does not move it', async () => {
    const attributesAfter = async (body) => {
      await server.post('/v1/devices/traccar', body);
      await server.settle();
      const vehicle = await server.get('/v1/vehicles/alarmed');
      expect(vehicle).toMatchObject(place);
      return vehicle.attributes;
    };
    await attributesAfter(forwarded('alarmed', { attributes: {} }));
    const repeat = forwarded('alarmed', { attributes: { alarm: 'tow' } });
    expect(await attributesAfter(repeat)).toEqual({ alarm: 'tow' });
    const invalid = forwarded('alarmed', { valid: false, latitude: 48, attributes: { alarm: 'jamming' } });
    expect(await attributesAfter(invalid)).toEqual({ alarm: 'jamming' });
    expect(await attributesAfter('id=alarmed&alarm=sos&batt=5')).toEqual({ alarm: 'sos', battery: 5 });
  });

  it("stores a phone's whole list of locations, in time order", async () => {
    const location = Array.from({ length: 1000 }, (_, index) => clientLocation(999 - index));
    location.push({ timestamp: TIME, lat: 1, lng: 1 }, { timestamp: TIME });
    expect(await server.post('/v1/devices/traccar', { device_id: 'list', location })).toEqual({
      accepted: 1000,
      signsOfLife: 1,
      rejected: [{ index: 1000, reason: expect.stringMatching(/no shape/) }],
    });
    const positions = await stored('list');
    expect(positions.filter(({ speed, late }) => speed === 36 && !late)).toHaveLength(1000);
  });

  it('reads the form in the body of a GET', async () => {
    await send(
      'GET',
      '/v1/devices/traccar',
      `id=form&lat=47.1&lon=9.2&timestamp=${SECONDS}&speed=10&hdop=1.5`,
    );
    expect(await stored('form')).toEqual([
      { vehicleId: 'form', ...place, timestamp: TIME, speed: 18.52, attributes: { hdop: 1.5 } },
    ]);
    expect((await send('GET', '/v1/devices/traccar', 'x'.repeat(70_000))).status).toBe(413);
  });

  it.each([
    '',
    'hello',
    '{"foo":1}',
    'id=odd&gps=1.5,2.5',
    'id=odd&where=1.5,2.5',
    '{"id":"odd","fix":{"n":1}}',
  ])('lists the unknown shape %j as rejected, and takes it for no heartbeat', async (body) => {
    expect(await send('POST', '/v1/devices/traccar', body)).toEqual({
      status: 200,
      body: { accepted: 0, rejected: [{ index: 0, reason: expect.stringMatching(/no shape/) }] },
    });
  });

  it("takes the key at the end of the path, and GPSLogger's speed in m/s, and keeps the key nowhere", async () => {
    const key = await keyFor('scanned');
    const query = `lat=47.1&lon=9.2&timestamp=${SECONDS}&speedMps=20.0&bearing=0.0&batt=80.0&charge=false`;
    expect((await send('GET', `/v1/devices/osmand/${key}?${query}`, '', '')).body.accepted).toBe(1);
    expect((await send('POST', `/v1/devices/traccar/${key}`, `lat=0&lon=0&key=${key}`, '')).status).toBe(200);
    expect((await send('POST', '/v1/devices/traccar/wrong', query, '')).status).toBe(401);
    const positions = await stored('scanned');
    expect(positions).toMatchObject([{ speed: 72, attributes: { battery: 80, charging: false } }]);
    const kept = [positions, await server.all('/v1/rejected'), await server.get('/metrics'), server.output];
    expect(JSON.stringify(kept)).not.toContain(key);
  });

  it('keeps the other fields of a plain position, beside a mapping', async () => {
    const attributes = { altitude: 400, odometer: 12, orderId: 'o-1' };
    await server.post('/v1/positions', {
      vehicleId: 'plain',
      lat: 47.1,
      lon: 9.2,
      ...attributes,
      token: 'x',
    });
    expect((await stored('plain')).map((position) => position.attributes)).toEqual([attributes]);
  });

  it('answers OwnTracks with no 4xx, at which it would delete a fix', async () => {
    const fix = JSON.stringify({ _type: 'location', lat: 47.1, lon: 9.2, tst: SECONDS });
    const post = async (body, key, query = '') =>
      (await send('POST', `/v1/devices/owntracks${query}`, body, key)).status;
    const owner = await server.withKey({ role: 'owner', owner: 'acme' });
    const viewer = await server.withKey({ role: 'viewer' });
    const refused = [
      post(fix, ''),
      post(fix, 'wrong'),
      post(fix, viewer.key),
      post(fix, owner.key, '?u=theirs'),
      post(fix),
    ];
    expect(await Promise.all(refused)).toEqual([503, 503, 503, 503, 503]);

    const key = await keyFor('phone');
    expect(await post('{"_type":"encrypted","data":"x"}', key)).toBe(200);
    await server.settle();
    const rejected = (await server.all('/v1/rejected')).filter(({ vehicleId }) => vehicleId === 'phone');
    expect(rejected).toMatchObject([{ reason: expect.stringMatching(/encryption key/) }]);

    // Uploads that have stated their size and are still under way fill the room for bodies.
    const uploads = Array.from({ length: 4 }, () => {
      const headers = {
        authorization: `Bearer ${ADMIN_KEY}`,
        'content-length': LIMITS.bodyBytes - 16 * 1024,
      };
      const upload = request(`${server.url}/v1/positions`, { method: 'POST', headers }).on('error', () => {});
      upload.write('[');
      return upload;
    });
    await eventually(async () => (await send('POST', '/v1/positions', '[]')).status === 429);
    expect(await post(fix, key)).toBe(503);
    for (const upload of uploads) upload.destroy();
    await eventually(async () => (await post(fix, key)) === 200);
    expect(await stored('phone')).toHaveLength(1);
  });

  it('has `send` pass on the signs of life in a file, and say what it could not read', async () => {
    const file = `id,time,lat,lon,valid,heading\nsent,${SECONDS},47.1,9.2,true,NE\nsent,${SECONDS + 9},48,9,false,`;
    const before = await totals();
    const { stderr } = await runCommand(['send', '-', '--url', server.url, '--key', ADMIN_KEY], {}, file);
    expect(stderr).toMatch(/"heading" cannot be read.*Sent 1 position and 1 sign of life/s);
    expect(await growthSince(before)).toEqual({ stored: 1, rejected: 0, signsOfLife: 1 });
  });
}
