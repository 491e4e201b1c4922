import { parse } from 'csv-parse/sync';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ROLES } from '../../schemas/settings.ts';
import { type Deploy, eventually, startServer } from '../harness.ts';
import { CENTER, circle, iso, place } from '../scenario.ts';
import { openShop } from './dispatch-shop.ts';

/** What orders and reports show once a vehicle has changed hands or been erased. */
export function handoverContract(deploy: Deploy): void {
  let server;
  beforeAll(async () => {
    server = await startServer(deploy());
  });
  afterAll(() => server?.remove());

  test.for([
    ['assigned', 0],
    ['offered', 600],
  ])('an %s order searches again when its courier changes owner', async ([status, offerSeconds]) => {
    const [former, next] = [await openShop(server), await openShop(server)];
    const [formerStream, nextStream] = await Promise.all(
      [former, next].map(({ client }) => client.stream('/v1/orders/stream')),
    );
    const vehicleId = former.idOf('ann');
    await former.hire({ ann: 100 });
    await former.order('first', 0, { offerSeconds });
    await former.until('first', status, 'ann');
    await server.put(`/v1/vehicles/${vehicleId}`, { name: 'Renamed' });
    await server.settle();
    await former.until('first', status, 'ann');

    await server.put(`/v1/vehicles/${vehicleId}`, { owner: next.owner });
    const released = await former.until('first', 'searching');
    expect(released.version).toBe(3);
    expect(JSON.stringify(released)).not.toMatch(new RegExp(`${vehicleId}|${next.owner}|"distanceMeters`));
    expect(await former.answer('first', 'accept', 'ann')).toBe(409);

    await server.post('/v1/positions', { vehicleId, ...next.at(0), attributes: { available: true } });
    await next.order('second', 0);
    await eventually(async () => (await next.client.get('/v1/orders/second')).vehicleId === vehicleId);
    await former.hire({ bob: 300 });
    await former.until('first', status, 'bob');
    await eventually(() => formerStream.events.length === 4 && nextStream.events.length === 2);
    expect(formerStream.events.map(({ data }) => data.status)).toEqual([
      'searching',
      status,
      'searching',
      status,
    ]);
    expect(nextStream.events.map(({ data }) => data.orderId)).toEqual(['second', 'second']);
    for (const stream of [formerStream, nextStream]) stream.close();
  });

  test('an order whose courier is erased expires, if its time to search is over', async () => {
    const shop = await openShop(server);
    await shop.hire({ ann: 100 });
    await server.settle();
    const { expiresAt } = await shop.order('o', 0, { expiresAt: Date.now() + 3000 });
    await shop.until('o', 'assigned', 'ann');
    await eventually(() => Date.now() > Date.parse(expiresAt));
    await shop.client.delete(`/v1/vehicles/${shop.idOf('ann')}`);
    await shop.until('o', 'expired');
  });

  test("an admin's order loses only a courier who is erased, even while dispatch is down", async () => {
    const names = ['now', 'meanwhile', 'sold', 'kept'];
    const at = (index) => ({ latitude: 40 + index, longitude: 40 });
    await server.post(
      '/v1/positions',
      names.map((vehicleId, index) => ({ vehicleId, ...at(index), attributes: { available: true } })),
    );
    await server.post(
      '/v1/orders',
      names.map((orderId, index) => ({ orderId, ...at(index) })),
    );
    const expectCouriers = (...wanted) =>
      eventually(async () => {
        const orders = await Promise.all(names.map((name) => server.get(`/v1/orders/${name}`)));
        expect(orders.map(({ vehicleId, status }) => vehicleId ?? status)).toEqual(wanted);
        return true;
      });
    await expectCouriers(...names);
    await server.put('/v1/vehicles/sold', { owner: 'buyer' });
    await server.delete('/v1/vehicles/now');
    await expectCouriers('searching', 'meanwhile', 'sold', 'kept');
    await server.post('/v1/orders/now/cancel');

    // One process runs every role, so there dispatch cannot be down while the API is up.
    if (server.environment.FENCELINE_KAFKA_BROKERS) {
      server.environment.FENCELINE_ROLES = ROLES.filter((role) => role !== 'dispatch').join();
      await server.restart();
      delete server.environment.FENCELINE_ROLES;
    }
    await server.delete('/v1/vehicles/meanwhile');
    await server.restart('SIGKILL');
    await expectCouriers('cancelled', 'searching', 'sold', 'kept');
  });

  test('the report on time on site names vehicles and tethers, but not to a former owner', async () => {
    const vehicleId = '356307042441000';
    const former = await server.withKey({ role: 'owner', owner: 'former' });
    await server.put(`/v1/vehicles/${vehicleId}`, { owner: 'former', name: 'Blue van' });
    await former.post(
      '/v1/fences',
      circle({ id: `tether:${vehicleId}`, name: undefined, vehicles: [vehicleId] }),
    );
    await server.post('/v1/positions', [
      { vehicleId, timestamp: iso(0), ...CENTER },
      { vehicleId, timestamp: iso(600), ...place(5000) },
    ]);
    await server.settle();
    const path = `/v1/reports/time-on-site?vehicleId=${vehicleId}`;
    const csv = async (client, query = '') => parse(await client.get(`${path}&format=csv${query}`));
    const row = (name, tether = name) => [
      vehicleId,
      `tether:${vehicleId}`,
      `Tether of ${tether}`,
      'former',
      '1',
      '600',
      name,
    ];
    expect(await csv(former)).toEqual([
      ['vehicleId', 'fenceId', 'fenceName', 'fenceOwner', 'visits', 'durationSeconds', 'vehicleName'],
      row('Blue van'),
    ]);
    expect((await csv(former, '&groupBy=day'))[0]).toEqual(['day', 'visits', 'durationSeconds']);
    expect((await former.get(path)).items).toMatchObject([
      { vehicleName: 'Blue van', fenceName: 'Tether of Blue van' },
    ]);

    await server.put(`/v1/vehicles/${vehicleId}`, { owner: 'next', name: '=Secret' });
    expect((await csv(former))[1]).toEqual(row('', vehicleId));
    expect(JSON.stringify(await former.get(path))).not.toContain('Secret');
    expect((await csv(server))[1]).toEqual(row("'=Secret", '=Secret'));
  });
}
