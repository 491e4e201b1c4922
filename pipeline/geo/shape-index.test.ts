import fc from 'fast-check';
import { expect, test } from 'vitest';
import { between, drawingsNear, magnitudes, pointsNear, travel } from '../../test/geo/arbitraries.ts';
import { boxAround, boxesOverlap } from './box.ts';
import { createShape } from './shape.ts';
import { ShapeIndex } from './shape-index.ts';

const sample = (arbitrary, numRuns) => fc.sample(arbitrary, { seed: 1, numRuns });
const idsOf = (items) => items.map(({ id }) => id).sort((a, b) => a - b);

function lookUp(index, { latitude, longitude }) {
  const found = [];
  const count = index.containing(latitude, longitude, found);
  return idsOf(found.slice(0, count));
}

function expectBruteForce(index, items, probes) {
  expect(index.size).toBe(items.length);
  for (const probe of probes) {
    const expected = items.filter(({ shape }) => shape.contains(probe.latitude, probe.longitude));
    expect(lookUp(index, probe)).toEqual(idsOf(expected));
  }
}

test.each([
  ['a town', { latitude: 40.7, longitude: -74 }],
  ['0, 0', { latitude: 0, longitude: 0 }],
  ['180°', { latitude: -17, longitude: 180 }],
  ['the North Pole', { latitude: 90, longitude: 0 }],
  ['near the South Pole', { latitude: -84.9, longitude: -180 }],
])('equals brute force at %s, with shapes from 10 m to continents, through edits', (_, center) => {
  const places = magnitudes(10, 4e6).chain((meters) => pointsNear(center, meters));
  const drawings = magnitudes(10, 3e6).chain((meters) =>
    pointsNear(center, meters * 2).chain((point) => drawingsNear(point, meters)),
  );
  const items = sample(drawings, 160).map((one, id) => ({
    id,
    shape: createShape(one.geometry, one.radiusMeters),
  }));
  const probes = [center, ...sample(places, 200)];
  const index = new ShapeIndex();
  for (const item of [...items, items[0]]) index.add(item);
  expectBruteForce(index, items, probes);

  for (const probe of probes.slice(0, 15)) {
    const box = boxAround({ ...probe, radiusMeters: 300 });
    const found = index.touching(box);
    expect(found.every(({ shape }) => boxesOverlap(shape.box, box))).toBe(true);
    const touches = ({ shape }) => shape.touchesBox(box);
    expect(idsOf(found.filter(touches))).toEqual(idsOf(items.filter(touches)));
  }

  const kept = items.filter(({ id }) => id % 5 === 0);
  for (const item of items) if (!kept.includes(item)) index.remove(item);
  expectBruteForce(index, kept, probes);
  for (const item of kept) index.remove(item);
  expect(index.remove(items[0])).toBe(false);
  expect(index.touching({ west: -180, south: -90, east: 180, north: 90 })).toEqual([]);
  for (const item of kept) index.add(item);
  expectBruteForce(index, kept, probes);
});

test.each([0, 40.7, -70, 84])(
  'is exact a centimetre from the rims of crowded circles at latitude %d',
  (latitude) => {
    const centers = pointsNear({ latitude, longitude: 11 }, 3000);
    const circles = sample(fc.tuple(centers, magnitudes(2, 60_000), between(0, 360)), 600);
    const items = circles.map(([center, radius], id) => ({
      id,
      shape: createShape({ type: 'Point', coordinates: [center.longitude, center.latitude] }, radius),
    }));
    const index = new ShapeIndex();
    for (const item of items) index.add(item);
    const probes = circles.map(([center, radius, bearing], i) =>
      travel(center, bearing, radius + (i % 2 ? 0.01 : -0.01)),
    );
    expectBruteForce(index, items, probes);
  },
);
