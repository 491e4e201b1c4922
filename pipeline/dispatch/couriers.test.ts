import { expect, it } from 'vitest';
import { randomPlace } from '../../test/contract/cells-brute-force.ts';
import { blockOf, fleetInMemory } from '../../test/contract/cells-fixture.ts';
import { seededRandom } from '../../test/seeded-random.ts';
import { Catalogue } from '../fences/catalogue.ts';
import { couriersFor, withAChance } from './couriers.ts';
import { matchOrders } from './matching.ts';
import { mayCarry } from './order-life.ts';
import { readOrder } from './read-order.ts';

async function score(orders, couriers) {
  const matches = await matchOrders(orders, couriers, (order, { vehicleId, profile }) =>
    mayCarry(order, vehicleId, profile),
  );
  return [matches.length, Math.round(matches.reduce((sum, match) => sum + match.distanceMeters, 0))];
}

it.each([1, 5, 20, 60])(
  'finds every courier that the best matching of %i orders needs',
  async (orderCount) => {
    const random = seededRandom(orderCount);
    const pick = (...options) => options[Math.floor(random() * options.length)];
    const { cells, place } = fleetInMemory();
    const context = { catalogue: new Catalogue(), runtime: { cells } };
    const fleet = Array.from({ length: 2000 }, (_, index) => {
      const value = {
        vehicleId: `v${index}`,
        owner: pick('acme', 'acme', 'bolt', undefined),
        tags: pick([], ['bike']),
      };
      context.catalogue.apply({ kind: 'vehicle', id: value.vehicleId, value }, index);
      return {
        vehicleId: value.vehicleId,
        ...randomPlace(random),
        profile: context.catalogue.profileOf(value.vehicleId),
      };
    });
    await place([blockOf(fleet)]);
    const isFree = ({ vehicleId }) => vehicleId.endsWith('7');

    for (let trial = 0; trial < 10; trial++) {
      const places = Array.from({ length: pick(1, 3, 30) }, () => randomPlace(random));
      const owners = pick(['acme'], ['acme', 'bolt', 'idle', undefined]);
      const orders = Array.from({ length: orderCount }, (_, orderId) => {
        const terms = {
          owner: pick(...owners),
          tags: pick([], ['bike'], ['van']),
          maxDistanceMeters: pick(50, 5000),
        };
        return readOrder({ orderId, ...pick(...places), ...terms }, 0, 'UTC');
      });
      const couriers = await couriersFor(context, orders, isFree);
      expect(await score(withAChance(orders, couriers), couriers)).toEqual(
        await score(orders, fleet.filter(isFree)),
      );
    }
  },
);
