import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createShape } from '../geo/shape.ts';
import { Fleet } from './fleet.ts';
import { coordinatesOf, metersBetween, spotOf } from './ground.ts';
import { townStreets } from './streets.ts';
import { townMap } from './town.ts';

const drive = (seed: number, limit = 1e6) => {
  const fleet = new Fleet({ vehicles: 10, seed, startMs: 0 });
  const positions = [];
  while (positions.length < 1200) positions.push(...fleet.report(600_000, 5000, limit));
  return positions;
};

test('a seed decides the positions, however they are batched', () => {
  expect(drive(1, 7)).toEqual(drive(1));
  expect(drive(2)).not.toEqual(drive(1));
});

test('each vehicle reports once an interval, and never jumps', () => {
  const check = (seed) => {
    const positions = drive(seed);
    for (const [index, next] of positions.slice(10).entries()) {
      const last = positions[index];
      expect([next.vehicleId, Date.parse(next.timestamp) - Date.parse(last.timestamp)]).toEqual([
        last.vehicleId,
        5000,
      ]);
      expect(metersBetween(spotOf(last), spotOf(next))).toBeLessThan(110);
    }
  };
  fc.assert(fc.property(fc.nat(), check), { seed: 1, numRuns: 10 });
});

test('a courier drives to its order, and is available again once that is over', () => {
  const fleet = new Fleet({ vehicles: 4, seed: 1, startMs: 0 });
  const order = { ...fleet.newOrders(0)[0], vehicleId: 'sim-courier-1' };
  const courierAt = (timeMs) => fleet.report(timeMs, 5000, 1e6).at(-1);
  expect(fleet.follow([order])).toEqual([]);
  const arrived = courierAt(1_200_000);
  expect(arrived.attributes).toEqual({ available: false });
  expect(metersBetween(spotOf(arrived), spotOf(order))).toBeLessThan(25);
  expect(fleet.follow([order])).toEqual([order]);
  fleet.follow([]);
  const later = courierAt(1_300_000);
  expect(later.attributes).toEqual({ available: true });
  expect(metersBetween(spotOf(later), spotOf(order))).toBeGreaterThan(25);
});

test('every junction is dry, and can be reached', () => {
  const streets = townStreets();
  const water = createShape(
    townMap().features.find(({ properties }) => properties.kind === 'water').geometry,
  );
  for (const junction of streets.junctions) {
    const [longitude, latitude] = coordinatesOf(streets.spots[junction]);
    expect(water.contains(latitude, longitude)).toBe(false);
    expect(streets.route([junction, 0]).at(-1)).toBe(0);
  }
});
