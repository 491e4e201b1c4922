import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Pacer } from '../concurrency/pacer.ts';
import { wrapLongitude } from '../geo/ellipsoid.ts';
import { metersToFence, Region } from './fence-reach.ts';
import { LiveFence } from './live-fence.ts';
import { readFence } from './read-fence.ts';

const sketch = fc.record({
  type: fc.constantFrom('Point', 'LineString', 'Polygon', 'ring'),
  x: fc.integer({ min: -40, max: 40 }),
  y: fc.integer({ min: -40, max: 40 }),
  size: fc.constantFrom(1, 7, 30, 90),
  corners: fc.constantFrom(3, 65, 200),
  radiusMeters: fc.constantFrom(10, 700, 3000),
});

/** A wavy outline, in thousandths of a degree from the origin. */
function fenceOf({ type, x, y, size, corners, radiusMeters }, origin: number) {
  const outline = (scale) =>
    Array.from({ length: corners }, (_, corner) => {
      const angle = (2 * Math.PI * corner) / corners + x;
      const reach = scale * size * (1 + Math.sin(7 * angle) / 5);
      return [
        wrapLongitude(origin + (x + reach * Math.cos(angle)) / 1000),
        50 + (y + reach * Math.sin(angle)) / 1000,
      ];
    });
  const lines = { Point: [outline(0).slice(0, 1)], ring: [outline(1), outline(0.6)] }[type] ?? [outline(1)];
  const fields =
    type === 'Point' || type === 'LineString'
      ? { geometry: { type, coordinates: type === 'Point' ? lines[0][0] : lines[0] }, radiusMeters }
      : { geometry: { type: 'Polygon', coordinates: lines } };
  const definition = readFence(fields, { timeZone: 'UTC' });
  return {
    fence: new LiveFence(definition, 0),
    lines: fields.radiusMeters ? lines : definition.geometry.coordinates,
  };
}

function reaches({ fence, lines }, { fence: other }) {
  return lines.some((line) =>
    line.some(
      ([x, y], place) =>
        metersToFence(other, y, x) <= (fence.radiusMeters ?? 0) ||
        (place > 0 && other.shape.isCrossedBy(line[place - 1][1], line[place - 1][0], y, x)),
    ),
  );
}

test('a region meets the fences that following both whole outlines finds', async () => {
  const answers = new Set();
  await fc.assert(
    fc.asyncProperty(sketch, sketch, fc.constantFrom(8, 180), async (first, second, origin) => {
      const [a, b] = [fenceOf(first, origin), fenceOf(second, origin)];
      const region = new Region(a.fence);
      const side = region.sideOf(b.fence);
      const meets = side === 'unsure' ? await region.meets(b.fence, new Pacer()) : side === 'inside';
      expect(meets).toBe(reaches(a, b) || reaches(b, a));
      answers.add(`${side} ${meets}`);
    }),
    { seed: 5, numRuns: 600 },
  );
  expect(answers.size).toBe(4);
});
