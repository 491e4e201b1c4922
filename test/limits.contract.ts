import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { LIMITS } from '../schemas/limits.ts';
import { type Deploy, startServer } from './harness.ts';
import { CENTER, circle } from './scenario.ts';

/** A server that spends more on a refusal dies, and fails the test. */
export const MEMORY_CAP = { NODE_OPTIONS: '--max-old-space-size=384' };

const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const ids = (count) => many(count, (index) => `id-${index}`);
const nested = (depth) => JSON.parse(`${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}`);
const position = (fields?) => ({ vehicleId: 'van', ...CENTER, ...fields });
const order = (fields?) => ({ orderId: 'order', ...CENTER, ...fields });
/** As many copies as the largest body can hold. */
const filled = (item: string, separator = ',') =>
  `${item}${separator}`.repeat(Math.floor((LIMITS.bodyBytes - 200) / (item.length + 1))) + item;

export function ring(vertexCount: number) {
  const points = many(vertexCount - 1, (index) => {
    const angle = (2 * Math.PI * index) / (vertexCount - 1);
    const radius = 0.1 + 0.002 * Math.sin(700 * angle);
    return [CENTER.longitude + radius * Math.cos(angle), CENTER.latitude + radius * Math.sin(angle)];
  });
  return { type: 'Polygon', coordinates: [[...points, points[0]]] };
}

/** For each limit: a route, a body that goes one past it, and what the refusal must say. */
const PAST_LIMITS = {
  pointsPerSearch: [
    ['vehicles/nearest', (limit) => many(limit + 1, () => ({ latitude: 1, longitude: 1 })), /1000/],
  ],
  nearestPerRequest: [
    [
      'vehicles/nearest?limit=100',
      (limit) => many(limit / 100 + 1, () => ({ latitude: 1, longitude: 1 })),
      /10000/,
    ],
  ],
  bodyBytes: [['positions', (limit) => ' '.repeat(limit + 1), /32 MiB/]],
  positionsPerRequest: [['positions', (limit) => many(limit + 1, () => position()), /100000 positions/]],
  itemsPerRequest: [
    ['fences', (limit) => ids(limit + 1).map((id) => circle({ id })), /100000 fences/],
    ['orders', (limit) => ids(limit + 1).map((orderId) => order({ orderId })), /100000 orders/],
    ['vehicles', (limit) => ids(limit + 1).map((vehicleId) => ({ vehicleId })), /100000 vehicles/],
  ],
  idLength: [
    ['positions', (limit) => position({ vehicleId: 'v'.repeat(limit + 1) }), /vehicleId.*256/],
    ['fences', (limit) => circle({ id: 'f'.repeat(limit + 1) }), /id.*256/],
    ['orders', (limit) => order({ orderId: 'o'.repeat(limit + 1) }), /orderId.*256/],
  ],
  nameLength: [['fences', (limit) => circle({ name: 'n'.repeat(limit + 1) }), /name.*1000/]],
  tagsPerItem: [
    ['fences', (limit) => circle({ tags: ids(limit + 1) }), /tags.*100/],
    ['orders', (limit) => order({ tags: ids(limit + 1) }), /tags.*100/],
    ['vehicles', (limit) => [{ vehicleId: 'van', tags: ids(limit + 1) }], /tags.*100/],
  ],
  vehiclesPerFence: [['fences', (limit) => circle({ vehicles: ids(limit + 1) }), /vehicles.*100000/]],
  verticesPerFence: [['fences', (limit) => ({ id: 'f', geometry: ring(limit + 1) }), /500000 vertices/]],
  radiusMeters: [
    ['fences', (limit) => circle({ radiusMeters: limit + 1 }), /radiusMeters.*20000000/],
    ['fences', (limit) => position({ distance: limit + 1 }), /distance.*20000000/],
    ['orders', (limit) => order({ maxDistanceMeters: limit + 1 }), /maxDistanceMeters.*20000000/],
  ],
  aroundRadiusMeters: [
    [
      'fences',
      (limit) => ({ id: 'f', around: { tags: ['bus'] }, radiusMeters: limit + 1 }),
      /radiusMeters.*100/,
    ],
  ],
  aroundFencesPerOwner: [
    [
      'fences',
      (limit) => ids(limit + 1).map((id) => ({ id, around: { tags: [id] }, radiusMeters: 100 })),
      /1,?000/,
    ],
  ],
  conditionsPerFilter: [
    [
      'fences',
      (limit) => circle({ where: Object.fromEntries(ids(limit + 1).map((id) => [id, 1])) }),
      /where.*20/,
    ],
  ],
  destinationsPerFence: [
    [
      'fences',
      (limit) => circle({ notify: ids(limit + 1).map((id) => ({ email: `${id}@example.com` })) }),
      /notify.*20/,
    ],
  ],
  attributesBytes: [
    ['positions', (limit) => position({ attributes: { a: 'a'.repeat(limit) } }), /attributes.*16 KiB/],
  ],
  propertiesBytes: [
    ['fences', (limit) => circle({ properties: { a: 'a'.repeat(limit) } }), /properties.*64 KiB/],
  ],
  nestingDepth: [
    ['positions', (limit) => position({ attributes: nested(limit + 1) }), /attributes.*16 deep/],
    ['fences', (limit) => circle({ properties: nested(limit + 1) }), /properties.*16 deep/],
  ],
  clockAheadMs: [
    ['positions', (limit) => position({ timestamp: Date.now() + limit + 60_000 }), /10 minutes/],
  ],
};

/** Bodies within the limit on size that cost the most to read. */
export const COSTLY_BODIES = {
  'empty objects': () => `[${filled('{}')}]`,
  'empty arrays': () => `[${filled('[]')}]`,
  'short lines': () => filled('{}', '\n'),
  'bad lines': () => filled('{', '\n'),
  numbers: () => `[${filled('1')}]`,
  'open brackets': () => '['.repeat(LIMITS.bodyBytes),
  'one swollen item': () => `{"vehicleId":"van","id":"f","attributes":{"a":[${filled('{}')}]}}`,
};

export function limitsContract(deploy: Deploy) {
  let server;
  beforeAll(async () => {
    server = await startServer({ ...deploy(), ...MEMORY_CAP });
  });
  // So that one crash fails one test.
  beforeEach(() => server.get('/healthz').catch(() => server.restart()));
  afterAll(() => server.remove());

  const cases = Object.entries(PAST_LIMITS).flatMap(([name, rows]) => rows.map((row) => [name, ...row]));
  test.each(cases)('past %s, POST /v1/%s is refused in plain words', async (name, route, make, words) => {
    const { status, body } = await server.request('POST', `/v1/${route}`, make(LIMITS[name]));
    expect([400, 413]).toContain(status);
    expect(body.detail).toMatch(words);
    expect(body.detail.length).toBeLessThan(500);
  });

  test('nothing that was refused was kept', async () => {
    expect(await server.settle()).toMatchObject({ positions: 0, fences: 0, vehicles: 0 });
    expect(await server.all('/v1/orders')).toEqual([]);
  });

  test('every limit has a test', () => {
    const apart = ['pageSize', 'rejectedInputBytes', 'unpackedKafkaBatchBytes'];
    // These need a fleet, so stay-budget.test.ts and fence-management.contract.ts have them.
    const ofPairs = ['pairsPerVehicle', 'freePairsPerVehicle', 'extraPairsPerOwner'];
    expect([...Object.keys(PAST_LIMITS), ...apart, ...ofPairs].sort()).toEqual(Object.keys(LIMITS).sort());
  });

  test.each(['positions', 'alerts', 'visits', 'fences', 'vehicles', 'orders', 'rejected'])(
    'past pageSize, GET /v1/%s is refused',
    async (route) => {
      const answer = await server.request('GET', `/v1/${route}?limit=${LIMITS.pageSize + 1}`);
      expect(answer).toMatchObject({ status: 400, body: { detail: expect.stringMatching(/limit.*1000/) } });
    },
  );

  test('past rejectedInputBytes, a refused input is kept cut short', async () => {
    await server.request('POST', '/v1/positions', { vehicleId: 'wordy', note: 'é'.repeat(100_000) });
    await server.settle();
    const { input } = (await server.all('/v1/rejected')).find(({ vehicleId }) => vehicleId === 'wordy');
    expect(input).toMatch(/^\{"vehicleId":"wordy"/);
    expect(Buffer.byteLength(input)).toBeLessThanOrEqual(LIMITS.rejectedInputBytes);
  });

  test('small bodies that unpack past bodyBytes are refused, many at once too', async () => {
    const bomb = gzipSync(Buffer.alloc(2 * LIMITS.bodyBytes, ' '));
    const send = () => server.request('POST', '/v1/positions', bomb, { 'content-encoding': 'gzip' });
    expect((await send()).body.detail).toMatch(/unpack to 32 MiB/);
    for (const { status } of await Promise.all(many(40, send))) expect([413, 429]).toContain(status);
  });

  test.each(Object.keys(COSTLY_BODIES))('the largest body of %s is refused on every route', async (name) => {
    const body = Buffer.from(COSTLY_BODIES[name]());
    for (const route of ['positions', 'fences', 'orders', 'vehicles']) {
      expect([400, 413], route).toContain((await server.request('POST', `/v1/${route}`, body)).status);
    }
  });

  test('what stands right at the limits is taken', async () => {
    const [id, tags] = ['i'.repeat(LIMITS.idLength), ids(LIMITS.tagsPerItem)];
    const vehicles = [id, ...ids(LIMITS.vehiclesPerFence - 1)];
    const name = 'n'.repeat(LIMITS.nameLength);
    await server.post('/v1/fences', { id, name, tags, vehicles, geometry: ring(LIMITS.verticesPerFence) });
    await server.post('/v1/positions', position({ vehicleId: id, attributes: nested(LIMITS.nestingDepth) }));
    await server.settle();
    expect(await server.all('/v1/alerts')).toMatchObject([{ type: 'enter', vehicleId: id, fenceId: id }]);
  });
}
