import { expect, it } from 'vitest';
import { startDriver } from '../../../test/driver.ts';
import { CENTER, iso } from '../../../test/scenario.ts';
import { ADMIN } from '../../access/access.ts';
import { findPasses } from './passes.ts';

it.each(['positions', 'passes'])(
  'says how far back it is whole at its limit of %s, and goes on from there',
  async (name) => {
    const driver = await startDriver();
    const vans = ['a', 'b', 'c', 'd', 'e'];
    await driver.post(
      '/v1/positions',
      vans.map((vehicleId, index) => ({ vehicleId, ...CENTER, timestamp: iso(10 * index) })),
    );
    await driver.settle();
    const limits = { positions: 100, stops: 100, passes: 100, [name]: 2 };
    const area = { near: `${CENTER.latitude},${CENTER.longitude}`, radiusMeters: 50 };
    const pages = [];
    for (let to = iso(100); to; ) {
      const { items, since } = await findPasses(driver.context, ADMIN, { ...area, to }, limits);
      pages.push(items.map(({ vehicleId }) => vehicleId).join(''));
      to = since;
    }
    expect(pages).toEqual(['ed', 'cb', 'a']);
    expect((await driver.request('GET', '/v1/map/passes')).body.detail).toMatch(/Give an area/);
  },
);
