import fc from 'fast-check';
import { munkres } from 'munkres';
import { describe, expect, it } from 'vitest';
import { metersBetween } from '../../test/contract/cells-brute-force.ts';
import { seededRandom } from '../../test/seeded-random.ts';
import { matchOrders } from './matching.ts';

const suits = (order, courier) => (order.needs & courier.has) === order.needs;
const costOf = (order, courier) =>
  suits(order, courier) && metersBetween(order, courier) <= order.maxDistanceMeters
    ? metersBetween(order, courier)
    : Infinity;

async function solve(orders, couriers, maxWork?) {
  const matches = await matchOrders(orders, couriers, suits, maxWork);
  expect(new Set(matches.map(({ order }) => order)).size).toBe(matches.length);
  expect(new Set(matches.map(({ courier }) => courier)).size).toBe(matches.length);
  for (const { order, courier, distanceMeters } of matches)
    expect(distanceMeters).toBeCloseTo(costOf(order, courier), 4);
  return { count: matches.length, meters: matches.reduce((sum, match) => sum + match.distanceMeters, 0) };
}

function bruteForce([order, ...others], couriers) {
  if (!order) return { count: 0, meters: 0 };
  let best = bruteForce(others, couriers);
  for (const courier of couriers.filter((candidate) => costOf(order, candidate) < Infinity)) {
    const rest = bruteForce(
      others,
      couriers.filter((other) => other !== courier),
    );
    const tried = { count: rest.count + 1, meters: rest.meters + costOf(order, courier) };
    if (tried.count > best.count || (tried.count === best.count && tried.meters < best.meters)) best = tried;
  }
  return best;
}

function denseSolve(orders, couriers) {
  const forbidden = 1e8;
  const costs = orders.map((order) => couriers.map((courier) => Math.min(forbidden, costOf(order, courier))));
  const meters = munkres(costs)
    .map(([row, column]) => costs[row][column])
    .filter((cost) => cost < forbidden);
  return { count: meters.length, meters: meters.reduce((sum, cost) => sum + cost, 0) };
}

function town(random, size, degrees, fields) {
  return Array.from({ length: size }, () => ({
    latitude: 30 + (random() - 0.5) * degrees,
    longitude: -97 + (random() - 0.5) * degrees,
    ...fields(),
  }));
}

describe('matching', () => {
  it('equals brute force, with ties, tags and short reaches, across 180°', async () => {
    const place = {
      latitude: fc.integer({ min: 0, max: 4 }).map((step) => step / 100),
      longitude: fc.constantFrom(179.98, 179.99, 180, -179.99, -179.97),
    };
    const order = fc.record({
      ...place,
      needs: fc.constantFrom(0, 0, 1, 3),
      maxDistanceMeters: fc.constantFrom(1, 1200, 2500, 9000),
    });
    const courier = fc.record({ ...place, has: fc.nat(3) });
    await fc.assert(
      fc.asyncProperty(
        fc.array(order, { maxLength: 6 }),
        fc.array(courier, { maxLength: 6 }),
        async (orders, couriers) => {
          const best = bruteForce(orders, couriers);
          expect(await solve(orders, couriers)).toEqual({
            count: best.count,
            meters: expect.closeTo(best.meters, 3),
          });
        },
      ),
      { seed: 1, numRuns: 500 },
    );
  });

  it.each([
    ['200 orders among 260 couriers', 200, 260, 0.1, 5000],
    ['more orders than couriers', 260, 150, 0.1, 5000],
    ['couriers that are mostly out of reach', 200, 200, 0.1, 700],
    ['orders from one kitchen', 120, 400, 0, 4000],
  ])('equals a dense solve for %s', async (_name, orderCount, courierCount, spread, reach) => {
    const random = seededRandom(orderCount + courierCount);
    const orders = town(random, orderCount, spread, () => ({
      needs: Number(random() < 0.2),
      maxDistanceMeters: reach * (random() < 0.2 ? 0.5 : 1),
    }));
    const couriers = town(random, courierCount, 0.1, () => ({ has: Number(random() < 0.5) }));
    const best = denseSolve(orders, couriers);
    expect(await solve(orders, couriers)).toEqual({
      count: best.count,
      meters: expect.closeTo(best.meters, 2),
    });
  });

  it('stays within 1% of the best where hundreds of orders compete for the same couriers', async () => {
    const random = seededRandom(8);
    const orders = town(random, 400, 0.005, () => ({ needs: 0, maxDistanceMeters: 5000 }));
    const couriers = town(random, 700, 0.08, () => ({ has: 0 }));
    const best = denseSolve(orders, couriers);
    const { count, meters } = await solve(orders, couriers);
    expect(count).toBe(best.count);
    expect(meters / best.meters).toBeLessThan(1.01);
  });

  it('matches the first orders as well as can be when it runs out of work', async () => {
    const random = seededRandom(9);
    const orders = town(random, 100, 0.01, () => ({ needs: 0, maxDistanceMeters: 50_000 }));
    const couriers = town(random, 200, 0.1, () => ({ has: 0 }));
    const { count, meters } = await solve(orders, couriers, 50_000);
    expect(count).toBeGreaterThan(0);
    expect(count).toBeLessThan(100);
    expect(meters).toBeCloseTo(denseSolve(orders.slice(0, count), couriers).meters, 2);
  });
});
