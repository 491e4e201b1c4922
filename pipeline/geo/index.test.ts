import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { geodesicMeters } from '../../test/geo/arbitraries.ts';
import * as geo from './index.ts';

const austin = { latitude: 30.2672, longitude: -97.7431, radiusMeters: 1200 };

test('the SQLite example finds what a scan of its table would', () => {
  const example = fileURLToPath(new URL('../../examples/sqlite-radius-search.js', import.meta.url));
  const expected = [];
  for (let i = 0; i < 10_000; i += 7) {
    const place = { latitude: 30.1 + Math.floor(i / 100) * 0.004, longitude: -97.9 + (i % 100) * 0.004 };
    const meters = geodesicMeters(austin, place);
    if (meters <= austin.radiusMeters) expected.push(`charger-${i} is ${Math.round(meters)} m away`);
  }
  const lines = execFileSync(process.execPath, [example], { encoding: 'utf8' }).trim().split(/\r?\n/);
  expect(lines.sort()).toEqual(expected.sort());
}, 30_000);

test('a plan for a polygon across 180° runs on a store that answers later', async () => {
  const items = [179, 179.5, -179.5, -170].map((longitude) => geo.withKey({ latitude: 1, longitude }));
  const corners = [
    [178, 0],
    [-178, 0],
    [180, 5],
  ];
  const plan = geo.planSearch(geo.createShape({ type: 'Polygon', coordinates: [corners] }));
  const read = async ({ from, to }) => items.filter(({ zKey }) => zKey >= from && zKey <= to);
  const found = [];
  for await (const item of plan.where(({ longitude }) => longitude !== 179).run(read))
    found.push(item.longitude);
  expect(found).toEqual([-179.5, 179.5]);
  expect(items.map(plan.matches)).toEqual([true, true, true, false]);
});

test.each([
  [() => geo.zKey(-97.7, 30.2), 'latitude must be a number from -90 to 90, but is -97.7'],
  [() => geo.distanceMeters(0, '1', 0, 0), 'longitude must be a number from -180 to 180, but is "1"'],
  [() => geo.boxAround({ ...austin, radiusMeters: -1 }), 'radiusMeters must be a number of at least 0'],
  [() => geo.coverRanges({ lat: 1, lon: 2 }), 'or {west, south, east, north}, but is {lat, lon}'],
  [() => geo.coverRanges({ west: 0, south: 5, east: 1, north: 4 }), 'north must be a number from 5 to 90'],
  [() => geo.coverRanges(austin, 0), 'maxRanges must be a whole number from 1 to 1024'],
  [() => geo.cellOf(0, 0, 13), 'precision must be a whole number from 1 to 12'],
  [() => geo.cellBox('9va'), 'geohash must be'],
  [() => geo.cellRing('9v6kp', 1e9), 'steps must be'],
  [() => geo.cellsTouching(austin, 12), 'touches over 100000 cells'],
  [() => new geo.Grid(10).cellBox({ column: 10, row: 0 }), 'column must be a whole number from 0 to 9'],
  [() => geo.createShape({ type: 'Feature' }), 'geometry.type must be'],
  [() => geo.createShape({ type: 'Point', coordinates: [0, 0] }), 'radiusMeters must be'],
  [
    () => geo.createShape({ type: 'Polygon', coordinates: [[[30, -97]]] }),
    'coordinates[0][0][1], a latitude,',
  ],
  [() => geo.withKey({ lat: 1, lon: 2 }), 'latitude must be'],
  [() => new geo.ShapeIndex().containing(Number.NaN, 0, []), 'latitude must be'],
  [() => geo.createZOrder(Array(4).fill({ min: 0, max: 1, bits: 16 })), 'from 1 to 53, but is 64'],
])('bad argument %# is refused by name', (call, message) => {
  expect(call).toThrow(message);
});
