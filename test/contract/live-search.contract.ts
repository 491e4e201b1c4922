import ngeohash from 'ngeohash';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { boxContains } from '../../pipeline/geo/box.ts';
import { type Deploy, startServer } from '../harness.ts';
import { seededRandom } from '../seeded-random.ts';
import { byId, idsOf, metersBetween, nearestFirst, randomBox, randomPlace } from './cells-brute-force.ts';

const TRIANGLE = [
  [-97.8, 30.2],
  [-97.7, 30.2],
  [-97.8, 30.3],
  [-97.8, 30.2],
];
const inTriangle = ({ latitude, longitude }) =>
  longitude >= -97.8 && latitude >= 30.2 && longitude + 97.8 + latitude - 30.2 <= 0.1;

function makeFleet(random, nowMs) {
  return Array.from({ length: 2500 }, (_, index) => ({
    vehicleId: ['__proto__', '🚚', '\ufb01', 'a:{b}'][index] ?? `v${index}`,
    ...randomPlace(random),
    timestamp: new Date(nowMs - (index % 4 === 0 ? 7_200_000 : 1000)).toISOString(),
    attributes: { free: index % 10 === 0, lot: index % 500 },
    owner: index % 50 === 1 ? 'small' : index % 3 > 0 ? 'large' : undefined,
    tags: ['bike', 'cold'].filter(() => random() < 0.4),
  }));
}

function randomArea(random, kind) {
  const center = randomPlace(random);
  const near = `near=${center.latitude},${center.longitude}`;
  const radiusMeters = 10 ** (1 + random() * 6);
  const box = randomBox(random);
  const bbox = `bbox=${box.west},${box.south},${box.east},${box.north}`;
  const inBox = (vehicle) => boxContains(box, vehicle.latitude, vehicle.longitude);
  const cellOf = (place, length) => ngeohash.encode(place.latitude, place.longitude, length);
  const cell = cellOf(center, 1 + Math.floor(random() * 6));
  return [
    { query: near, center, holds: () => true },
    {
      query: `${near}&radiusMeters=${radiusMeters}`,
      center,
      holds: (vehicle) => metersBetween(center, vehicle) <= radiusMeters,
    },
    { query: bbox, holds: inBox },
    { query: `${bbox}&${near}`, center, holds: inBox },
    { query: `geohash=${cell}`, holds: (vehicle) => cellOf(vehicle, cell.length) === cell },
    { query: 'inFence=triangle', holds: inTriangle },
    { query: `bbox=-180,-90,180,90&${near}`, center, holds: () => true },
  ][kind % 7];
}

const FILTERS = [
  ['', () => true],
  ['&attr.free=true', (vehicle) => vehicle.attributes.free],
  ['&attr.lot=301&attr.free=false', (vehicle) => vehicle.attributes.lot === 301],
  ['&tag=bike&tag=cold', (vehicle) => vehicle.tags.length === 2],
  ['&maxAgeSeconds=3600', (vehicle) => Date.now() - Date.parse(vehicle.timestamp) < 3_600_000],
] as const;

export function liveSearchContract(deploy: Deploy) {
  const fleet = makeFleet(seededRandom(1), Date.now());
  const silent = [
    { vehicleId: 'a-silent', name: 'Spare', tags: ['bike'], owner: 'small' },
    { vehicleId: 'v5-silent', tags: [] },
  ];
  const clients = new Map();
  let server;

  beforeAll(async () => {
    server = await startServer(deploy());
    await server.post(
      '/v1/positions',
      fleet.map(({ owner, tags, ...position }) => position),
    );
    const registered = fleet.filter(({ owner, tags }) => owner || tags.length > 0);
    await server.post('/v1/vehicles', [
      ...registered.map(({ vehicleId, owner, tags }) => ({ vehicleId, owner, tags })),
      ...silent,
    ]);
    clients.set(undefined, server);
    for (const owner of ['small', 'large'])
      clients.set(owner, await server.withKey({ role: 'viewer', owner }));
    for (const owner of clients.keys()) {
      await server.post('/v1/fences', {
        id: 'triangle',
        owner,
        geometry: { type: 'Polygon', coordinates: [TRIANGLE] },
      });
    }
    await server.settle();
  });
  afterAll(() => server?.remove());

  it.each([undefined, 'small', 'large'])('equals brute force for the owner %s', async (owner) => {
    const random = seededRandom(2);
    for (let trial = 0; trial < 35; trial++) {
      const { query, center, holds } = randomArea(random, trial);
      const [filter, passes] = FILTERS[trial % FILTERS.length];
      const matches = fleet.filter(
        (vehicle) => (!owner || vehicle.owner === owner) && passes(vehicle) && holds(vehicle),
      );
      const found = await clients
        .get(owner)
        .all(`/v1/vehicles?${query}${filter}`, Math.min(1000, 3 + (matches.length >> 1)));
      const expected = center ? nearestFirst(matches, center) : matches.sort(byId);
      expect(idsOf(found), query + filter).toEqual(idsOf(expected));
      if (center && found.length > 0)
        expect(found[0].distanceMeters).toBeCloseTo(expected[0].distanceMeters, 1);
    }
  });

  it.each([undefined, 'small', 'large'])(
    'searches from many points as from each, for the owner %s',
    async (owner) => {
      const random = seededRandom(3);
      const client = clients.get(owner);
      const points = Array.from({ length: 8 }, () => randomPlace(random));
      for (const query of [
        'limit=3',
        'limit=10&radiusMeters=900000&tag=bike',
        'limit=4&inFence=triangle&attr.free=false',
      ]) {
        const alone = points.map(({ latitude, longitude }) =>
          client.get(`/v1/vehicles?near=${latitude},${longitude}&${query}`),
        );
        expect(await client.post(`/v1/vehicles/nearest?${query}`, points)).toEqual(
          (await Promise.all(alone)).map(({ items }) =>
            items.map(({ vehicleId, latitude, longitude, distanceMeters }) => ({
              vehicleId,
              latitude,
              longitude,
              distanceMeters,
            })),
          ),
        );
      }
    },
  );

  it('finds ten for each point unless told otherwise, and refuses what is no list of points', async () => {
    const point = { latitude: 30, longitude: -97 };
    const lists = await server.post('/v1/vehicles/nearest', Array(100).fill(point));
    expect(lists.map((list) => list.length)).toEqual(Array(100).fill(10));
    const refusals = [[], [point, { latitude: 91, longitude: 0 }]].map((points) =>
      server.request('POST', '/v1/vehicles/nearest', points),
    );
    expect(await Promise.all(refusals)).toMatchObject([
      { status: 400 },
      { status: 400, body: { field: '1.latitude' } },
    ]);
  });

  it('lists vehicles that have not reported, unless a filter needs a position', async () => {
    const known = [...fleet, ...silent].sort(byId);
    for (const [owner, client] of clients) {
      const visible = known.filter((vehicle) => !owner || vehicle.owner === owner);
      expect(await client.all('/v1/vehicles', 700)).toEqual(visible);
      expect(await client.all('/v1/vehicles?tag=bike', 700)).toEqual(
        visible.filter(({ tags }) => tags.includes('bike')),
      );
      expect(await client.all('/v1/vehicles?maxAgeSeconds=100000', 700)).toEqual(
        visible.filter((vehicle) => vehicle.timestamp),
      );
    }
  });

  it.each([
    ['near=91,0', 'near'],
    ['maxAgeSeconds=-1', 'maxAgeSeconds'],
    ['limit=1001', 'limit'],
    ['near=1,1&cursor=WyJ2MSJd', 'cursor'],
  ])('refuses %s by name', async (query, name) => {
    const { status, body } = await server.request('GET', `/v1/vehicles?${query}`);
    expect([status, body.detail]).toEqual([400, expect.stringContaining(name)]);
  });

  it('follows a change of owner and an erasure at once, and through SIGKILL', async () => {
    const [moved, erased] = fleet.filter(({ owner }) => owner === 'small');
    await server.put(`/v1/vehicles/${encodeURIComponent(moved.vehicleId)}`, { owner: 'large' });
    await server.delete(`/v1/vehicles/${erased.vehicleId}`);
    const left = fleet.filter((vehicle) => vehicle !== erased);
    const center = { latitude: 10, longitude: 10 };
    for (const isRestarted of [false, true]) {
      if (isRestarted) await server.restart('SIGKILL');
      await server.settle();
      expect(idsOf(await server.all('/v1/vehicles'))).toEqual(idsOf([...left, ...silent].sort(byId)));
      expect(idsOf(await clients.get('small').all('/v1/vehicles?near=10,10'))).toEqual(
        idsOf(
          nearestFirst(
            left.filter((vehicle) => vehicle.owner === 'small' && vehicle !== moved),
            center,
          ),
        ),
      );
    }
  });
}
