import { expect, it } from 'vitest';
import { areaContains } from '../../pipeline/geo/box.ts';
import { MAX_ATTRIBUTES_LENGTH } from '../../pipeline/vehicles/attributes.ts';
import { seededRandom } from '../seeded-random.ts';
import { byId, idsOf, nearestFirst, randomBox, randomPlace } from './cells-brute-force.ts';
import { blockOf } from './cells-fixture.ts';

export const WORLD = { west: -180, south: -90, east: 180, north: 90 };
const ODD_IDS = ['__proto__', '{a}:b', '🚚', '\ufb01', 'a b', '(', '-'];
const all = () => true;

export function randomFleet(random, size, at = 0) {
  return Array.from({ length: size }, (_, index) => ({
    vehicleId: ODD_IDS[index] ?? `v${index}`,
    ...randomPlace(random),
    at,
    attributes: { lot: Math.floor(random() * 200) },
  }));
}

async function listAll(cells, area, limit, accept, betweenPages = async () => {}) {
  const found = [];
  for (;;) {
    const page = await cells.list({ area, limit, afterId: found.at(-1)?.vehicleId }, accept);
    found.push(...page);
    if (page.length < limit) return found;
    await betweenPages();
  }
}

export function cellsContract(open) {
  placing(open);
  searching(open);
}

function placing(open) {
  it('keeps the last position that is not late, exactly', async () => {
    const { cells, place, get } = await open();
    const last = {
      latitude: 30.267200000000003,
      longitude: -1e-7,
      speedKmh: 42.07,
      accuracyMeters: 123456.78,
    };
    await place([blockOf({ at: 1, heading: 9 }, { at: 2, ...last }), blockOf({ at: 1.5, received: 3 })]);
    expect([await get('bus'), await get('unknown')]).toEqual([
      {
        vehicleId: 'bus',
        latitude: last.latitude,
        longitude: -1e-7,
        timestamp: '2027-01-01T00:00:02.000Z',
        speed: 42.07,
        accuracy: 123456.78,
      },
      undefined,
    ]);
    expect(await cells.count()).toBe(1);
  });

  it('keeps each attribute until it is changed or set to null', async () => {
    const { place, get } = await open();
    const odd = JSON.parse(
      '{"__proto__":{"a":[]},"t\\tab\\n":"null","big":12345678901234568,"é":{"n":null}}',
    );
    await place([
      blockOf({ at: 1, attributes: { a: 1, b: 1, ...odd } }, { at: 2, attributes: { b: 2 } }, { at: 3 }),
    ]);
    expect((await get('bus')).attributes).toEqual({ a: 1, b: 2, ...odd });
    await place([blockOf({ at: 4, attributes: { a: null, c: false } }), blockOf({ at: 5, attributes: {} })]);
    expect((await get('bus')).attributes).toEqual({ b: 2, c: false, ...odd });
    const none = Object.fromEntries(['b', 'c', ...Object.keys(odd)].map((name) => [name, null]));
    await place([blockOf({ at: 6, attributes: none })]);
    expect(await get('bus')).not.toHaveProperty('attributes');
  });

  it('lets the oldest attributes go when a vehicle has gathered too many', async () => {
    const { place, get } = await open();
    for (let at = 0; at < 50; at++)
      await place([blockOf({ at, attributes: { [`n${at}`]: 'x'.repeat(1000) } })]);
    const { attributes } = await get('bus');
    expect(JSON.stringify(attributes).length).toBeLessThanOrEqual(MAX_ATTRIBUTES_LENGTH);
    expect(Object.keys(attributes)).toEqual(Array.from({ length: 32 }, (_, index) => `n${index + 18}`));
  });

  it.each([
    ['an earlier time', { at: 1 }, { at: 2 }],
    ['one request', { at: 1, received: 5 }, { at: 2, received: 5 }],
    ['one time and two places', { at: 1 }, { at: 1 }],
    ['a clock that ran ahead', { at: 500, received: 1 }, { at: 2 }],
    ['a clock that is still ahead', { at: 500, received: 1 }, { at: 501, received: 2 }],
    ['times of receipt out of order', { at: 1, received: 9 }, { at: 2, received: 8 }],
  ])('moves on, and not back when a block comes again: %s', async (_name, first, second) => {
    const older = blockOf({ ...first, latitude: 10, attributes: { step: 1 } });
    const newer = blockOf({ ...second, latitude: 20, attributes: { step: 2 } });
    for (const batches of [[[older], [newer], [older]], [[older, newer, older]]]) {
      const { place, get } = await open();
      for (const blocks of batches) await place(blocks);
      expect(await get('bus')).toMatchObject({ latitude: 20, attributes: { step: 2 } });
      await place([older, blockOf({ at: 600, latitude: 30 })]);
      expect(await get('bus')).toMatchObject({ latitude: 30, attributes: { step: 2 } });
    }
  });

  it('takes the attributes of a message with no new fix, and leaves the place', async () => {
    const { cells, place, get } = await open();
    const sign = { latitude: Number.NaN, longitude: Number.NaN, signOfLife: 'fault' };
    await place([blockOf({ ...sign, attributes: { battery: 80 } })]);
    expect(await get('bus')).toEqual({ vehicleId: 'bus', attributes: { battery: 80 } });
    expect(idsOf(await cells.list({ limit: 5 }, all))).toEqual(['bus']);
    expect(await cells.within(WORLD, 5, all)).toEqual([]);
    expect(await cells.nearest({ latitude: 1, longitude: 2, radiusMeters: Infinity, limit: 5 }, all)).toEqual(
      [],
    );
    await place([
      blockOf(
        { at: 1 },
        { at: 1, attributes: { ignition: false } },
        { ...sign, at: 2, attributes: { alarm: 'sos' } },
      ),
    ]);
    expect(await get('bus')).toEqual({
      vehicleId: 'bus',
      latitude: 1,
      longitude: 2,
      timestamp: '2027-01-01T00:00:01.000Z',
      attributes: { battery: 80, ignition: false, alarm: 'sos' },
    });
  });

  it('stops showing what is past retention, until the vehicle reports again', async () => {
    const { cells, place, expire, get } = await open();
    const attributes = { driver: 'Ann' };
    await place([
      blockOf(
        { vehicleId: 'old', at: 1, attributes },
        { vehicleId: 'recorded', at: 1, received: 200, attributes },
        { vehicleId: 'beating', at: 1, attributes },
        { vehicleId: 'beating', at: 1, received: 200 },
        { vehicleId: 'new', at: 200 },
      ),
    ]);
    await expire(100);
    expect([await get('old'), await get('recorded'), await get('beating')]).toEqual([
      undefined,
      undefined,
      { vehicleId: 'beating', attributes },
    ]);
    expect(idsOf(await cells.list({ limit: 5 }, all))).toEqual(['beating', 'new']);
    expect(idsOf(await cells.within(WORLD, 5, all))).toEqual(['new']);
    await place([blockOf({ vehicleId: 'recorded', at: 300 })]);
    expect(await get('recorded')).toEqual({
      vehicleId: 'recorded',
      latitude: 1,
      longitude: 2,
      timestamp: '2027-01-01T00:05:00.000Z',
    });
    expect(await cells.count()).toBe(3);
  });

  it('forgets a removed vehicle, and starts it afresh', async () => {
    const { cells, place, remove, get } = await open();
    await place([blockOf({ at: 5, attributes: { a: 1 } })]);
    expect(await cells.list({ limit: 5 }, all)).toHaveLength(1);
    await remove('bus');
    await remove('unknown');
    expect([await get('bus'), await cells.count()]).toEqual([undefined, 0]);
    expect(await cells.list({ limit: 5 }, all)).toEqual([]);
    expect(await cells.within(WORLD, 5, all)).toEqual([]);
    await place([blockOf({ at: 1, received: 6 })]);
    expect(await get('bus')).toEqual({
      vehicleId: 'bus',
      latitude: 1,
      longitude: 2,
      timestamp: expect.any(String),
    });
  });
}

function searching(open) {
  it('searches as brute force does, while the fleet moves and changes', async () => {
    const { cells, place, remove } = await open();
    const random = seededRandom(1);
    let fleet = [];
    for (const [at, size] of [1500, 1500, 40, 1000].entries()) {
      for (const { vehicleId } of fleet.slice(size)) await remove(vehicleId);
      fleet = randomFleet(random, size, at);
      await place([blockOf(fleet)]);
      for (let trial = 0; trial < 30; trial++) {
        const lots = [200, 20, 1, 0][trial % 4];
        const accept = (vehicle) => vehicle.attributes.lot < lots;
        const center =
          trial % 5 === 0
            ? { latitude: random() * 180 - 90, longitude: random() * 360 - 180 }
            : randomPlace(random);
        const circle = { ...center, radiusMeters: 10 ** (random() * 7.3) };
        const query = {
          ...center,
          radiusMeters: trial % 3 ? Infinity : circle.radiusMeters,
          limit: 1 + (trial % 12),
        };
        expect(
          (await cells.nearest(query, accept)).map(({ item, distanceMeters }) => ({
            vehicleId: item.vehicleId,
            distanceMeters,
          })),
        ).toEqual(nearestFirst(fleet.filter(accept), center, query.radiusMeters).slice(0, query.limit));
        const area = trial % 3 ? circle : randomBox(random);
        const inside = fleet.filter(
          (vehicle) => accept(vehicle) && areaContains(area, vehicle.latitude, vehicle.longitude),
        );
        expect(idsOf(await listAll(cells, area, 60, accept))).toEqual(idsOf(inside.sort(byId)));
        expect(idsOf((await cells.within(area, Infinity, accept)).sort(byId))).toEqual(idsOf(inside));
      }
    }
  });

  it('finds the nearest exactly among close neighbours, at any latitude and across 180°', async () => {
    const { cells, place } = await open();
    const random = seededRandom(6);
    const towns = [
      [0, 0],
      [47.1, 9.2],
      [-66.5, 179.999],
      [79.99, -180],
      [85.05, 20],
    ];
    const near = ([latitude, longitude]) => {
      const spread = 10 ** (-3.5 * random());
      return {
        latitude: latitude + (random() - 0.5) * spread,
        longitude: ((longitude + (random() - 0.5) * spread + 540) % 360) - 180,
      };
    };
    const fleet = Array.from({ length: 1500 }, (_, index) => ({
      vehicleId: `v${index}`,
      ...near(towns[index % 5]),
    }));
    await place([blockOf(fleet)]);
    for (let trial = 0; trial < 150; trial++) {
      const center = near(towns[trial % 5]);
      const query = {
        ...center,
        radiusMeters: trial % 3 ? Infinity : 10 ** (5 * random()),
        limit: 1 + (trial % 12),
      };
      const accept =
        trial % 2 ? all : ({ vehicleId }) => vehicleId.endsWith('77') || vehicleId.endsWith('10');
      const found = await cells.nearest(query, accept);
      expect(found.map(({ id }) => id)).toEqual(
        idsOf(nearestFirst(fleet.filter(accept), center, query.radiusMeters)).slice(0, query.limit),
      );
    }
  });

  it('pages outward through ties to the far side of the world', async () => {
    const { cells, place } = await open();
    const random = seededRandom(2);
    const fleet = randomFleet(random, 1200);
    await place([blockOf(fleet)]);
    for (const center of [
      { latitude: 30.27, longitude: -97.74 },
      { latitude: 90, longitude: 7 },
      randomPlace(random),
    ]) {
      const found = [];
      for (let before = -1; before < found.length; ) {
        before = found.length;
        found.push(
          ...(await cells.nearest(
            { ...center, radiusMeters: Infinity, limit: 17, after: found.at(-1) },
            all,
          )),
        );
      }
      expect(found.map(({ id }) => id)).toEqual(idsOf(nearestFirst(fleet, center)));
    }
  });

  it('lists each vehicle once although all of them move between pages', async () => {
    const { cells, place } = await open();
    const random = seededRandom(3);
    let at = 0;
    const move = () => place([blockOf(randomFleet(random, 300, at++))]);
    await move();
    for (const area of [undefined, WORLD]) {
      expect(idsOf(await listAll(cells, area, 7, all, move))).toEqual(
        idsOf(randomFleet(random, 300).sort(byId)),
      );
    }
    const some = idsOf(await cells.within(WORLD, 50, all));
    await move();
    expect(some).toHaveLength(50);
    expect(idsOf(await cells.within(WORLD, 50, all))).toEqual(some);
  });
}
