import fc from 'fast-check';
import { expect, it } from 'vitest';
import { tangledFill } from './tangled-fill.ts';

function isInside([x, y], ring) {
  const isCrossed = ([x1, y1], index) => {
    const [x0, y0] = ring[index];
    return y0 > y !== y1 > y && x < x0 + ((x1 - x0) * (y - y0)) / (y1 - y0);
  };
  return ring.slice(1).filter(isCrossed).length % 2 === 1;
}

it('covers once each point that is inside by the even-odd rule, and no other', () => {
  const corner = fc.tuple(fc.integer({ min: 0, max: 12 }), fc.integer({ min: 0, max: 12 }));
  const agrees = (corners, [x, y]) => {
    const ring = [...corners, corners[0]];
    const fill = tangledFill([ring]);
    fc.pre(fill !== undefined);
    const point = [x + Math.SQRT1_2, y + Math.LN2];
    return fill.filter(([piece]) => isInside(point, piece)).length === Number(isInside(point, ring));
  };
  fc.assert(fc.property(fc.array(corner, { minLength: 4, maxLength: 9 }), corner, agrees), {
    seed: 1,
    numRuns: 2000,
  });
});

it('leaves a simple polygon to the map', () => {
  expect(
    tangledFill([
      [
        [0, 0],
        [2, 0],
        [1, 1],
        [2, 2],
        [0, 2],
        [0, 0],
      ],
    ]),
  ).toBeUndefined();
});
