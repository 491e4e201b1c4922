import { parseShp } from 'shpjs';
import { expect, it } from 'vitest';
import { checkRings } from './shapefile-rings.ts';

/** Clockwise, as an outline is. */
const square = (west, south, size) =>
  [
    [0, 0],
    [0, 1],
    [1, 1],
    [1, 0],
    [0, 0],
  ].map(([x, y]) => [west + x * size, south + y * size]);
const hole = (...given) => square(...given).toReversed();
/** A thin L, whose bounding box holds much that is not inside it. */
const SPIT = JSON.parse('[[2,2],[2,8],[2.5,8],[2.5,2.5],[8,2.5],[8,2],[2,2]]');

function check(rings) {
  const points = rings.flat();
  const shp = Buffer.alloc(152 + 4 * rings.length + 16 * points.length);
  shp.writeInt32BE(shp.length / 2, 24);
  shp.writeInt32BE((shp.length - 108) / 2, 104);
  for (const [value, at] of [
    [5, 32],
    [5, 108],
    [rings.length, 144],
    [points.length, 148],
  ])
    shp.writeInt32LE(value, at);
  for (const index of rings.keys()) shp.writeInt32LE(rings.slice(0, index).flat().length, 152 + 4 * index);
  for (const [index, value] of points.flat().entries())
    shp.writeDoubleLE(value, 152 + 4 * rings.length + 8 * index);
  return () => checkRings(shp, parseShp(shp));
}

it('passes islands with holes', () => {
  expect(check([square(0, 0, 10), hole(1, 1, 2), square(20, 0, 10), hole(21, 1, 2)])).not.toThrow();
});

it('refuses a polygon that would lose a ring', () => {
  expect(check([square(0, 0, 10), hole(1, 1, 2), hole(20, 0, 10)])).toThrow(/record 1 .*ogr2ogr/);
});

it('refuses a polygon whose hole would go to the wrong outline', () => {
  expect(check([square(0, 0, 10), hole(5, 5, 1), SPIT])).toThrow(/record 1/);
});
