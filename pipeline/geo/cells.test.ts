import fc from 'fast-check';
import ngeohash from 'ngeohash';
import { expect, test } from 'vitest';
import { boxes, check, drawingsNear, magnitudes, points, travel } from '../../test/geo/arbitraries.ts';
import { boxContains, boxesOverlap } from './box.ts';
import {
  cellBox,
  cellCenter,
  cellNeighborhood,
  cellOf,
  cellRing,
  cellRings,
  cellsTouching,
} from './cells.ts';
import { Grid } from './grid.ts';
import { createShape } from './shape.ts';

const precisions = fc.integer({ min: 1, max: 12 });
const nameOf = ({ column, row }) => `${column},${row}`;
const allCells = (grid) =>
  Array.from({ length: grid.columns * grid.rows }, (_, i) => ({
    column: i % grid.columns,
    row: Math.floor(i / grid.columns),
  }));

test("a cell holds its point, and its neighbours are ngeohash's without repeats", () => {
  check(fc.tuple(points, precisions), 1000, ([{ latitude, longitude }, precision]) => {
    const cell = cellOf(latitude, longitude, precision);
    const center = cellCenter(cell);
    expect(boxContains(cellBox(cell), latitude, longitude)).toBe(true);
    expect(cellOf(center.latitude, center.longitude, precision)).toBe(cell);
    expect(cellNeighborhood(cell).sort()).toEqual([...new Set([cell, ...ngeohash.neighbors(cell)])].sort());
  });
});

test('rings give each cell once', () => {
  expect(cellRing('9v6kp', 3)).toHaveLength(24);
  const cells = [...cellRings('zz')].flat();
  expect([cells.length, new Set(cells).size]).toEqual([1024, 1024]);
  check(fc.tuple(fc.integer({ min: 1, max: 15 }), points), 200, ([columns, { latitude, longitude }]) => {
    const grid = new Grid(columns);
    const found = [...grid.rings(grid.cellOf(latitude, longitude))].flat();
    expect(found.map(nameOf).sort()).toEqual(allCells(grid).map(nameOf).sort());
  });
});

test('a cell of any grid holds its point', () => {
  check(fc.tuple(magnitudes(1, 2 ** 30), points), 2000, ([columns, { latitude, longitude }]) => {
    const grid = new Grid(Math.floor(columns));
    expect(boxContains(grid.cellBox(grid.cellOf(latitude, longitude)), latitude, longitude)).toBe(true);
  });
});

test('the cells that a box or shape touches are those that brute force finds', () => {
  const grid = new Grid(21);
  const expectCells = (region, touches) => {
    const expected = allCells(grid).filter((cell) => touches(grid.cellBox(cell)));
    expect(grid.cellsTouching(region).map(nameOf).sort()).toEqual(expected.map(nameOf).sort());
  };
  check(boxes, 100, (box) => expectCells(box, (cell) => boxesOverlap(box, cell)));
  check(
    points.chain((center) => drawingsNear(center, 1e6)),
    40,
    ({ geometry, radiusMeters }) => {
      const shape = createShape(geometry, radiusMeters);
      expectCells(shape, (cell) => shape.touchesBox(cell));
    },
  );
});

test.each([
  [30.2672, -97.7431, 3000, 6],
  [-16.8, 179.99, 20_000, 5],
  [89.9, 10, 50_000, 3],
])(
  'a circle at %d, %d touches the cell of each of its points',
  (latitude, longitude, radiusMeters, precision) => {
    const circle = { latitude, longitude, radiusMeters };
    const seen = new Set();
    for (let i = 0; i < 8000; i++) {
      const point = travel(circle, i * 137.508, radiusMeters * Math.min(1, Math.sqrt(i / 4000)));
      seen.add(cellOf(point.latitude, point.longitude, precision));
    }
    expect(cellsTouching(circle, precision)).toEqual([...seen].sort());
  },
);
