import { describe, expect, it } from 'vitest';
import { MemoryCells } from '../../pipeline/runtime/embedded/memory-cells.ts';
import { seededRandom } from '../seeded-random.ts';
import { blockOf, cellsContract, randomFleet, WORLD } from './cells.contract.ts';
import { idsOf, nearestFirst } from './cells-brute-force.ts';

describe('cells in memory', () => {
  cellsContract(() => new MemoryCells());

  it('comes back from the changes that it gave out', async () => {
    const random = seededRandom(4);
    const [cells, restored] = [new MemoryCells(), new MemoryCells()];
    const checkpoint = () =>
      [...cells.takeChanges()].flatMap((entries) => {
        restored.restore(entries);
        return entries.keys;
      });
    await cells.place([blockOf(randomFleet(random, 5000))]);
    expect(checkpoint()).toHaveLength(5000);
    await cells.remove('v10');
    await cells.remove('v11');
    await cells.place([
      blockOf({ vehicleId: 'v11', at: 1 }, { vehicleId: 'v12', at: 9, speedKmh: 3.5, attributes: { é: [] } }),
    ]);
    expect(checkpoint().sort()).toEqual(['v10', 'v11', 'v12']);
    expect(checkpoint()).toEqual([]);

    await restored.place([blockOf({ vehicleId: 'v12', at: 8 })]);
    const everything = { area: WORLD, limit: 10_000 };
    expect(await restored.list(everything, () => true)).toEqual(await cells.list(everything, () => true));
  });

  it('stays exact when a search must go through a large fleet that is on the move', async () => {
    const cells = new MemoryCells();
    const fleet = randomFleet(seededRandom(5), 120_000);
    await cells.place([blockOf(fleet)]);
    const center = { latitude: 48, longitude: 2 };
    const isRare = (vehicle) => vehicle.vehicleId.endsWith('7777');
    let at = 0;
    const moving = setInterval(() => cells.place([blockOf(randomFleet(seededRandom(++at), 500, at))]), 20);
    const found = await cells.nearest({ ...center, radiusMeters: Infinity, limit: 100 }, isRare);
    clearInterval(moving);
    expect(found.map(({ id }) => id)).toEqual(idsOf(nearestFirst(fleet.filter(isRare), center)));
    expect(idsOf(await cells.within(WORLD, Infinity, isRare))).toEqual(idsOf(fleet.filter(isRare)));
  });
});
