import { expect, it } from 'vitest';
import { randomFleet } from '../../test/contract/cells.contract.ts';
import { idsOf } from '../../test/contract/cells-brute-force.ts';
import { blockOf, fleetInMemory } from '../../test/contract/cells-fixture.ts';
import { seededRandom } from '../../test/seeded-random.ts';
import { Catalogue } from '../fences/catalogue.ts';
import { boxContains } from '../geo/box.ts';
import { vehiclesInBox } from './live-search.ts';

it.each([undefined, 'small', 'large'])(
  'gives the map what the owner %s has in a box across 180°',
  async (owner) => {
    const { cells, place } = fleetInMemory();
    const context = { catalogue: new Catalogue(), runtime: { cells } };
    const fleet = randomFleet(seededRandom(1), 2000);
    const ownerAt = (index) => (index % 25 === 0 ? 'small' : 'large');
    for (const [index, { vehicleId }] of fleet.entries()) {
      context.catalogue.apply(
        { kind: 'vehicle', id: vehicleId, value: { vehicleId, tags: [], owner: ownerAt(index) } },
        index,
      );
    }
    await place([blockOf(fleet)]);
    const box = { west: 170, south: -30, east: -170, north: 70 };
    const inside = fleet.filter(
      ({ latitude, longitude }, index) =>
        boxContains(box, latitude, longitude) && (!owner || ownerAt(index) === owner),
    );
    for (const limit of [5, 1000]) {
      expect(idsOf(await vehiclesInBox(context, { role: 'viewer', owner }, box, limit))).toEqual(
        idsOf(inside).slice(0, limit),
      );
    }
  },
);
