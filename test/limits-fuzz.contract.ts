import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { SEED } from './faults/seed.ts';
import { type Deploy, eventually, startServer } from './harness.ts';
import { MEMORY_CAP, ring } from './limits.contract.ts';
import { CENTER, circle, iso, place } from './scenario.ts';

const INPUT_COUNT = Number(process.env.FUZZ_INPUTS ?? 400);
const ODD_IDS = ['__proto__', 'constructor', 'a:b', '{a}', '🚚', 'a/b?c#d', '"\\', '%00', ' * '];
const ODD_VALUES = [
  ...ODD_IDS,
  ...[null, true, '', '\u0000', '\ud800', 'NaN', '1e999', [], {}, [[]], [null], { toString: 1, valueOf: 1 }],
  ...[0, -1, 0.5, 1e-320, 90, -90, 180, -180, 2 ** 31, 2 ** 53, 8.64e15, 1e308, -1e308],
  ...['0000-01-01T00:00:00Z', '1969-12-31T23:59:59Z', '9999-12-31T23:59:59Z', '+275760-09-13T00:00:00Z'],
];
const schedule = { timeZone: 'America/Chicago', windows: [{ days: ['mon'], from: '22:00', to: '06:00' }] };
const timers = { dwellSeconds: 1, silentSeconds: 1, confirmSeconds: 0, speedLimitKmh: 1, crossings: true };

/** Sound inputs with every field. None has `notify`: a mangled address must never be dialled. */
const SOUND = {
  positions: [
    {
      vehicleId: 'van',
      ...CENTER,
      timestamp: iso(0),
      speed: 9,
      heading: 9,
      accuracy: 9,
      attributes: { a: 1 },
    },
    [{ vehicleId: 'bike', ...place(2000), attributes: { available: true, load: { kg: [1] } } }],
  ],
  fences: [
    circle({
      ...timers,
      name: 'n',
      marginMeters: 5,
      owner: 'acme',
      tags: ['t'],
      properties: { a: { b: 1 } },
    }),
    circle({ rule: 'keep-in', vehicles: ['van'], schedule, startsAt: iso(0), endsAt: iso(9e8) }),
    { id: 'f', ...timers, geometry: ring(5) },
    { id: 'f', radiusMeters: 50, geometry: { type: 'LineString', coordinates: ring(4).coordinates[0] } },
    {
      type: 'Feature',
      id: 'f',
      properties: { name: 'n' },
      geometry: { type: 'MultiPolygon', coordinates: [ring(4).coordinates] },
    },
    { vehicleId: 'van', ...CENTER, distance: 100 },
  ],
  orders: [
    {
      orderId: 'o',
      ...CENTER,
      maxDistanceMeters: 9000,
      tags: [],
      offerSeconds: 1,
      expiresAt: iso(9e8),
      owner: 'acme',
    },
    [{ orderId: 'o', ...CENTER }],
    { orderId: 'o', action: 'decline', vehicleId: 'bike' },
  ],
  vehicles: [[{ vehicleId: 'van', name: 'n', tags: ['t'], owner: 'acme' }]],
};

/** Sound inputs with a value or two replaced, the same with bytes overwritten or cut off, and plain noise. */
export function fuzzedInputs(kind: keyof typeof SOUND): Buffer[] {
  const odd = fc.oneof(
    { arbitrary: fc.constantFrom(...ODD_VALUES), weight: 4 },
    fc.jsonValue({ maxDepth: 2 }),
  );
  const changes = fc.array(fc.tuple(fc.nat(), odd), { minLength: 1, maxLength: 2 });
  const changed = fc
    .tuple(fc.constantFrom(...SOUND[kind]), fc.nat(), changes)
    .map(([sound, serial, edits]) => {
      // Ids differ, or all but the first would be passed over as repeats.
      const value = JSON.parse(JSON.stringify(sound).replace(/"([of])"/, `"$1${serial % 200}"`));
      for (const [where, replacement] of edits) {
        const slots = slotsOf(value);
        const [holder, key] = slots[where % slots.length];
        holder[key] = structuredClone(replacement);
      }
      return Buffer.from(JSON.stringify(value));
    });
  const damaged = fc.tuple(changed, fc.nat(), fc.nat(300)).map(([bytes, where, byte]) => {
    const at = where % bytes.length;
    return byte > 255 ? bytes.subarray(0, at) : bytes.fill(byte, at, at + 1);
  });
  const noise = fc.oneof(fc.uint8Array(), fc.json()).map((input) => Buffer.from(input));
  const input = fc.oneof({ arbitrary: changed, weight: 8 }, damaged, noise);
  return fc.sample(input, { seed: SEED, numRuns: INPUT_COUNT });
}

function slotsOf(value) {
  if (typeof value !== 'object' || value === null) return [];
  return Object.keys(value).flatMap((key) => [[value, key], ...slotsOf(value[key])]);
}

/** Every stage has got past all that it was given without one failure, and the lists can be read. */
export async function expectUnharmed(server) {
  await server.post('/v1/positions', { vehicleId: 'van', ...CENTER });
  const failures = async () =>
    (await server.get('/metrics')).match(/^fenceline_stage_failures_total.* [1-9].*/gm);
  await eventually(async () => (await failures()) || (await server.get('/v1/status')).lag === 0, 120_000);
  expect(await failures(), server.output.slice(-3000)).toBeNull();
  for (const list of ['positions', 'alerts', 'visits', 'fences', 'vehicles', 'orders', 'rejected']) {
    expect((await server.request('GET', `/v1/${list}?limit=1000`)).status, server.output).toBe(200);
  }
}

export function fuzzContract(deploy: Deploy) {
  let server;
  beforeAll(async () => {
    server = await startServer({ ...deploy(), ...MEMORY_CAP });
  });
  afterAll(() => server.remove());

  test('odd ids work from end to end', async () => {
    const owner = await server.withKey({ role: 'owner', owner: '__proto__' });
    for (const id of ODD_IDS) {
      const path = encodeURIComponent(id);
      await server.put(`/v1/vehicles/${path}`, { owner: '__proto__', tags: [id] });
      await owner.post('/v1/fences', circle({ id, tags: [id] }));
      await owner.post('/v1/positions', { vehicleId: id, ...CENTER, attributes: { available: true } });
      await owner.post('/v1/orders', { orderId: id, ...CENTER, tags: [id] });
    }
    await server.settle();
    for (const id of ODD_IDS) {
      const path = encodeURIComponent(id);
      expect(await owner.all(`/v1/alerts?vehicleId=${path}&fenceId=${path}`), id).toHaveLength(1);
      expect(await owner.get(`/v1/orders/${path}`)).toMatchObject({ status: 'assigned', vehicleId: id });
      await owner.delete(`/v1/fences/${path}`);
    }
  });

  test.each(['fences', 'vehicles', 'positions', 'orders'])('no fuzzed body harms /v1/%s', async (route) => {
    const outcomes = new Set();
    for (const input of fuzzedInputs(route)) {
      const { status } = await server.request('POST', `/v1/${route}`, input);
      expect(status, `${input}\n${server.output.slice(-1500)}`).toBeLessThan(500);
      outcomes.add(status < 300 ? 'taken' : 'refused');
    }
    expect(outcomes.size).toBe(2);
    await expectUnharmed(server);
  });

  test('what was taken can be loaded again', async () => {
    expect(await server.stop()).toBe(0);
    await server.start();
    await expectUnharmed(server);
  });
}
