import fc from 'fast-check';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { ADMIN_KEY, startServer } from '../../../test/harness.ts';

const TIME = '2026-03-14T08:00:00.000Z';
const SECONDS = Date.parse(TIME) / 1000;
const place = { latitude: 30.25, longitude: -97.75, timestamp: TIME };
let server;

// Neither setting may reach the devices, whose protocols fix their own shapes and zone.
beforeAll(async () => {
  server = await startServer({ FENCELINE_MAPPING: 'traccar', FENCELINE_TIME_ZONE: 'Asia/Tokyo' });
});
afterAll(() => server?.remove());

const keyFor = async (vehicleId) => (await server.withKey({ role: 'device', vehicleId })).key;
const call = (path, init = {}) => fetch(`${server.url}/v1/devices/${path}`, init);
const post = (path, body, headers = {}) => call(path, { method: 'POST', body, headers });

async function positionsOf(vehicleId) {
  await server.settle();
  return server.all(`/v1/positions?vehicleId=${encodeURIComponent(vehicleId)}`);
}

it('takes the OsmAnd protocol by query and by form, in knots unless it says otherwise', async () => {
  const key = await keyFor('osmand');
  const at = 'lat=30.25&lon=-97.75';
  await call(`osmand?key=${key}&${at}&timestamp=2026-03-14+08:00:00&speed=10&bearing=90&batt=55&charge=true`);
  await post(
    `traccar?key=${key}`,
    new URLSearchParams(`id=osmand&location=30.25,-97.75&timestamp=${SECONDS + 1}&speed=1`),
  );
  await post(`osmand?key=${key}&${at}&timestamp=2026-03-14T10:00:02+02:00&speedMps=10`);
  expect(await positionsOf('osmand')).toMatchObject([
    { ...place, speed: 18.52, heading: 90, attributes: { battery: 55, charging: true } },
    { latitude: 30.25, speed: 1.85 },
    { timestamp: '2026-03-14T08:00:02.000Z', speed: 36 },
  ]);
});

it('takes Traccar Client’s JSON, in metres a second', async () => {
  const coords = { latitude: 30.25, longitude: -97.75, speed: 10, heading: -1, accuracy: 8 };
  const body = { device_id: 'client', location: { timestamp: TIME, coords, battery: { level: 0.55 } } };
  expect((await post(`traccar?key=${await keyFor('client')}`, JSON.stringify(body))).status).toBe(200);
  expect(await positionsOf('client')).toEqual([
    { vehicleId: 'client', ...place, speed: 36, accuracy: 8, attributes: { battery: 55 } },
  ]);
});

it('takes OwnTracks with a Basic password, and answers every message with an empty list', async () => {
  const login = (key) => ({
    authorization: `Basic ${btoa(`ann:${key}`)}`,
    'x-limit-u': 'ann',
    'x-limit-d': 'phone',
  });
  const fix = JSON.stringify({
    _type: 'location',
    lat: 30.25,
    lon: -97.75,
    tst: SECONDS,
    vel: 10,
    tid: 'an',
  });
  const headers = login(await keyFor('ann'));
  for (const body of [fix, '', '{"_type":"lwt"}'])
    expect(await (await post('owntracks', body, headers)).json()).toEqual([]);
  await post('owntracks', fix, login(ADMIN_KEY));
  expect(await positionsOf('ann')).toMatchObject([{ ...place, speed: 10 }]);
  expect(await positionsOf('ann/phone')).toHaveLength(1);
});

it('acknowledges a heartbeat and a hopeless fix, and keeps the fix without its key', async () => {
  const key = await keyFor('lost');
  for (const query of ['batt=5', 'lat=0&lon=0'])
    expect((await call(`traccar?key=${key}&${query}`)).status).toBe(200);
  expect(await positionsOf('lost')).toEqual([]);
  const rejected = await server.all('/v1/rejected');
  expect(rejected).toMatchObject([
    { vehicleId: 'lost', origin: 'http:traccar', reason: expect.stringMatching(/both 0/) },
  ]);
  expect(JSON.stringify(rejected) + server.output).not.toContain(key);
});

it('answers a wrong key or id with an error, and stores nothing', async () => {
  const { key: owner } = await server.withKey({ role: 'owner', owner: 'acme' });
  const keys = ['', 'wrong', await keyFor('mine'), owner];
  const answers = await Promise.all(keys.map((key) => call(`osmand?key=${key}&id=theirs&lat=1&lon=1`)));
  expect(answers.map(({ status }) => status)).toEqual([401, 401, 403, 403]);
  expect((await call(`osmand?key=${ADMIN_KEY}&lat=1&lon=1`)).status).toBe(400);
  expect(await positionsOf('theirs')).toEqual([]);
});

it('never fails on a message, whatever it holds', async () => {
  const key = await keyFor('fuzz');
  const names = fc.constantFrom('lat', 'lon', 'location', 'timestamp', 'id', 'alarm', 'tst', 'topic');
  const messages = fc
    .dictionary(names, fc.jsonValue())
    .map((fields) => JSON.stringify({ _type: 'location', ...fields }));
  const bodies = fc.oneof(messages, fc.string(), fc.json());
  const property = fc.asyncProperty(fc.constantFrom('osmand', 'owntracks'), bodies, async (name, body) => {
    const answer = await post(`${name}?key=${key}`, body);
    expect(answer.status, await answer.text()).toBeLessThan(500);
  });
  await fc.assert(property, { seed: 8, numRuns: 150 });
});
