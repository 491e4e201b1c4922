import { describe, expect, it } from 'vitest';
import { seededRandom } from '../seeded-random.ts';
import { cellsContract, randomFleet, WORLD } from './cells.contract.ts';
import { idsOf, nearestFirst } from './cells-brute-force.ts';
import { blockOf, fleetInMemory } from './cells-fixture.ts';

describe('cells in memory', () => {
  cellsContract(async () => fleetInMemory());

  it('stays exact when a search must go through a large fleet that is on the move', async () => {
    const { cells, place } = fleetInMemory();
    const fleet = randomFleet(seededRandom(5), 120_000);
    await place([blockOf(fleet)]);
    const center = { latitude: 48, longitude: 2 };
    const isRare = (vehicle) => vehicle.vehicleId.endsWith('7777');
    let at = 0;
    const moving = setInterval(() => place([blockOf(randomFleet(seededRandom(++at), 500, at))]), 20);
    const found = await cells.nearest({ ...center, radiusMeters: Infinity, limit: 100 }, isRare);
    clearInterval(moving);
    expect(found.map(({ id }) => id)).toEqual(idsOf(nearestFirst(fleet.filter(isRare), center)));
    expect(idsOf(await cells.within(WORLD, Infinity, isRare))).toEqual(idsOf(fleet.filter(isRare)));
  });
});
