import { expect, it } from 'vitest';
import { areaContains } from '../../pipeline/geo/box.ts';
import type { Cells } from '../../pipeline/ports/cells.ts';
import { PositionBlockWriter, PositionRow } from '../../pipeline/stream/blocks/position-block.ts';
import { MAX_GATHERED_LENGTH } from '../../pipeline/vehicles/last-position.ts';
import { seededRandom } from '../seeded-random.ts';
import { byId, idsOf, nearestFirst, randomBox, randomPlace } from './cells-brute-force.ts';

const START_MS = Date.UTC(2027, 0, 1);
export const WORLD = { west: -180, south: -90, east: 180, north: 90 };
const ODD_IDS = ['__proto__', '{a}:b', '🚚', '\ufb01', 'a b', '(', '-'];
const all = () => true;

/** Times are in seconds after the start. */
export function blockOf(...positions) {
  const writer = new PositionBlockWriter();
  for (const { at = 0, received = at, attributes, ...fields } of positions.flat()) {
    const row = Object.assign(new PositionRow(), { vehicleId: 'bus', latitude: 1, longitude: 2 }, fields);
    row.timeMs = START_MS + at * 1000;
    row.receivedAtMs = START_MS + received * 1000;
    row.attributes = attributes ? JSON.stringify(attributes) : '';
    writer.add(row);
  }
  return writer.finish();
}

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

export function cellsContract(open: () => Cells) {
  placing(open);
  searching(open);
}

function placing(open) {
  const bus = async (cells) => (await cells.get(['bus']))[0];

  it('keeps the last position that is not late, exactly', async () => {
    const cells = open();
    const last = {
      latitude: 30.267200000000003,
      longitude: -1e-7,
      speedKmh: 42.07,
      accuracyMeters: 123456.78,
    };
    await cells.place([blockOf({ at: 1, heading: 9 }, { at: 2, ...last }), blockOf({ at: 3, late: true })]);
    await cells.place([blockOf({ vehicleId: 'only-late', late: true })]);
    expect(await cells.get(['bus', 'only-late'])).toEqual([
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
    const cells = open();
    const odd = JSON.parse(
      '{"__proto__":{"a":[]},"t\\tab\\n":"null","big":12345678901234568,"é":{"n":null}}',
    );
    await cells.place([
      blockOf({ at: 1, attributes: { a: 1, b: 1, ...odd } }, { at: 2, attributes: { b: 2 } }, { at: 3 }),
    ]);
    expect((await bus(cells)).attributes).toEqual({ a: 1, b: 2, ...odd });
    await cells.place([
      blockOf({ at: 4, attributes: { a: null, c: false } }),
      blockOf({ at: 5, attributes: {} }),
    ]);
    expect((await bus(cells)).attributes).toEqual({ b: 2, c: false, ...odd });
    const none = Object.fromEntries(['b', 'c', ...Object.keys(odd)].map((name) => [name, null]));
    await cells.place([blockOf({ at: 6, attributes: none })]);
    expect(await bus(cells)).not.toHaveProperty('attributes');
  });

  it('lets the oldest attributes go when a vehicle has gathered too many', async () => {
    const cells = open();
    for (let at = 0; at < 50; at++)
      await cells.place([blockOf({ at, attributes: { [`n${at}`]: 'x'.repeat(1000) } })]);
    const { attributes } = await bus(cells);
    expect(JSON.stringify(attributes).length).toBeLessThanOrEqual(MAX_GATHERED_LENGTH);
    expect(Object.keys(attributes)).toEqual(Array.from({ length: 32 }, (_, index) => `n${index + 18}`));
  });

  it.each([
    ['an earlier time', { at: 1 }, { at: 2 }],
    ['one request', { at: 1, received: 5 }, { at: 2, received: 5 }],
    ['one time and two places', { at: 1 }, { at: 1, tie: 1 }],
    ['a clock that ran ahead', { at: 500, received: 1 }, { at: 2 }],
    ['a clock that is still ahead', { at: 500, received: 1 }, { at: 501, received: 2 }],
    ['times of receipt out of order', { at: 1, received: 9 }, { at: 2, received: 8 }],
  ])('moves on, and not back when a block comes again: %s', async (_name, first, second) => {
    const older = blockOf({ ...first, latitude: 10, attributes: { step: 1 } });
    const newer = blockOf({ ...second, latitude: 20, attributes: { step: 2 } });
    for (const batches of [[[older], [newer], [older]], [[older, newer, older]]]) {
      const cells = open();
      for (const blocks of batches) await cells.place(blocks);
      expect(await bus(cells)).toMatchObject({ latitude: 20, attributes: { step: 2 } });
      await cells.place([older, blockOf({ at: 600, latitude: 30 })]);
      expect(await bus(cells)).toMatchObject({ latitude: 30, attributes: { step: 2 } });
    }
  });

  it('forgets a removed vehicle, and starts it afresh', async () => {
    const cells = open();
    await cells.place([blockOf({ at: 5, attributes: { a: 1 } })]);
    expect(await cells.list({ limit: 5 }, all)).toHaveLength(1);
    await cells.remove('bus');
    await cells.remove('unknown');
    expect([await bus(cells), await cells.count()]).toEqual([undefined, 0]);
    expect(await cells.list({ limit: 5 }, all)).toEqual([]);
    expect(await cells.within(WORLD, 5, all)).toEqual([]);
    await cells.place([blockOf({ at: 1, received: 6 })]);
    expect(await bus(cells)).toEqual({
      vehicleId: 'bus',
      latitude: 1,
      longitude: 2,
      timestamp: expect.any(String),
    });
  });
}

function searching(open) {
  it('searches as brute force does, while the fleet moves and changes', async () => {
    const cells = open();
    const random = seededRandom(1);
    let fleet = [];
    for (const [at, size] of [1500, 1500, 40, 1000].entries()) {
      for (const { vehicleId } of fleet.slice(size)) await cells.remove(vehicleId);
      fleet = randomFleet(random, size, at);
      await cells.place([blockOf(fleet)]);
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

  it('pages outward through ties to the far side of the world', async () => {
    const cells = open();
    const random = seededRandom(2);
    const fleet = randomFleet(random, 1200);
    await cells.place([blockOf(fleet)]);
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
    const cells = open();
    const random = seededRandom(3);
    let at = 0;
    const move = () => cells.place([blockOf(randomFleet(random, 300, at++))]);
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
