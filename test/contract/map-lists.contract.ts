import { afterAll, beforeAll, expect, it } from 'vitest';
import { GROUPED_REJECTIONS } from '../../schemas/rejection.ts';
import { type Deploy, eventually, startServer } from '../harness.ts';
import { startWebhookReceiver } from '../receivers/webhook.ts';
import { openShop } from './dispatch-shop.ts';

const HOME = { latitude: 48.2, longitude: 16.37 };
const circleAt = ({ latitude, longitude }, radiusMeters) => ({
  geometry: { type: 'Point', coordinates: [longitude, latitude] },
  radiusMeters,
});

/** What the map's lists ask of the server. Each list is read two items at a time, to try its paging. */
export function mapListsContract(deploy: Deploy): void {
  let server;
  let receiver;
  const ownerNamed = (owner) => server.withKey({ role: 'owner', owner });
  const listed = async (client, path, field) => (await client.all(path, 2)).map((item) => item[field]);

  beforeAll(async () => {
    receiver = await startWebhookReceiver();
    const publicUrl = { FENCELINE_PUBLIC_URL: 'https://fleet.example.com/map' };
    server = await startServer({ ...deploy(), ...receiver.variables, ...publicUrl });
  });
  afterAll(() => Promise.all([server?.remove(), receiver?.stop()]));

  it('lists vehicles by name after those in breach, with those that are yet to report or unregistered', async () => {
    const acme = await ownerNamed('acme');
    await server.post('/v1/vehicles', [
      { vehicleId: 'a', name: 'Bus 10', owner: 'acme', tags: ['north'] },
      { vehicleId: 'b', name: 'bus 9', owner: 'acme' },
      { vehicleId: 'c', name: 'Bus 1', owner: 'acme' },
      { vehicleId: 'd', name: 'Zed bus 1', owner: 'acme' },
      { vehicleId: 'e', name: 'Old', owner: 'acme', retired: true },
      { vehicleId: 'f', name: 'Bus 2', owner: 'rival' },
    ]);
    await acme.post('/v1/fences', { rule: 'keep-out', vehicles: ['d'], ...circleAt(HOME, 50) });
    await server.post(
      '/v1/positions',
      ['a', 'b', 'd', 'f', 'x10', 'x1', '0x1'].map((vehicleId) => ({ vehicleId, ...HOME })),
    );
    await server.settle();
    const ids = (client, query = '') => listed(client, `/v1/map/vehicle-list?${query}`, 'vehicleId');
    await expect.poll(() => ids(acme), { timeout: 30_000 }).toEqual(['d', 'c', 'b', 'a']);
    await expect.poll(() => ids(server), { timeout: 30_000 }).toEqual([...'dcfba', '0x1', 'x1', 'x10']);
    expect(await ids(acme, 'q=BUS 1')).toEqual(['c', 'd', 'a']);
    expect(await ids(server, 'q=x1')).toEqual(['x1', '0x1', 'x10']);
    expect(await ids(acme, 'q=x1')).toEqual([]);
    expect(await ids(acme, 'tag=north')).toEqual(['a']);
    for (const client of [acme, server]) {
      expect(await ids(client, 'state=breaching')).toEqual(['d']);
      expect(await ids(client, 'state=unreported')).toEqual(['c']);
      expect(await ids(client, 'state=retired')).toEqual(['e']);
    }
    expect(await ids(await ownerNamed('rival'), 'state=breaching')).toEqual([]);
    const viewer = await acme.withKey({ role: 'viewer' });
    expect((await viewer.post('/v1/map/names', { vehicleIds: [...'aefz'] })).names).toEqual([
      ['a', 'Bus 10'],
      ['e', 'Old'],
    ]);
  });

  it("lists fences by name, a tether by its vehicle's, and filters by rule and place", async () => {
    const client = await ownerNamed('fenced');
    await server.put('/v1/vehicles/fenced-van', { owner: 'fenced', name: 'Émile' });
    await client.post('/v1/fences', [
      { name: 'Yard 10', ...circleAt(HOME, 50) },
      { name: 'Back yard 1', rule: 'keep-out', ...circleAt({ latitude: 10, longitude: 10 }, 50) },
      { name: 'Yard 1', ...circleAt(HOME, 50) },
      { name: 'Yard 9', everywhere: true, alarms: true },
      { vehicleId: 'fenced-van', distance: 100, ...HOME },
    ]);
    const names = (query = '') => listed(client, `/v1/map/fence-list?${query}`, 'name');
    expect(await names()).toEqual(['Back yard 1', 'Tether of Émile', 'Yard 1', 'Yard 9', 'Yard 10']);
    expect(await names('q=yard 1')).toEqual(['Yard 1', 'Back yard 1', 'Yard 10']);
    expect(await names('q=emile')).toEqual(['Tether of Émile']);
    expect(await names('rule=keep-out')).toEqual(['Back yard 1']);
    expect(await names('bbox=9,9,11,11')).toEqual(['Back yard 1', 'Yard 9']);
    expect(await client.get('/v1/map/fence-list?limit=1')).toMatchObject({
      items: [{ geometryType: 'Point', bounds: Array(4).fill(expect.closeTo(10, 2)) }],
      total: 5,
    });
    expect(await listed(await ownerNamed('rival'), '/v1/map/fence-list', 'name')).toEqual([]);
  });

  it('gives dots for the small fences of a crowded view, on both sides of 180°', async () => {
    const client = await ownerNamed('dotted');
    const places = Array.from({ length: 3000 }, (_, index) => ({
      latitude: Math.floor(index / 60) / 50,
      longitude: ((179.51 + (index % 60) / 60 + 180) % 360) - 180,
    }));
    await client.post(
      '/v1/fences',
      places.map((place, index) => circleAt(place, index < 5 ? 1000 : 100)),
    );
    const { items, dots } = await client.get('/v1/map/fences?bbox=179.5,-0.01,-179.5,1');
    expect([items.length, dots.length]).toEqual([5, places.length - 5]);
  });

  it('finds orders by courier, tag and a part of the id, past many that do not match', async () => {
    const [shop, other] = [await openShop(server), await openShop(server)];
    await shop.hire({ ann: [0, { tags: ['cold', 'big'] }], bob: 20_000, cy: 40_000 });
    await shop.client.post(
      '/v1/orders',
      Array.from({ length: 1100 }, (_, index) => ({ orderId: `far-${index}`, ...shop.at(900_000) })),
    );
    await shop.order('ice', 0, { tags: ['cold', 'big'] });
    await shop.until('ice', 'assigned', 'ann');
    await shop.order('pizza', 20_000);
    await shop.order('soup', 40_000);
    await shop.until('soup', 'assigned', 'cy');
    await shop.order('sorbet', 900_000, { tags: ['cold'] });
    await shop.answer('pizza', 'complete');
    const ids = (query, client = shop.client) => listed(client, `/v1/orders?${query}`, 'orderId');
    const couriers = `vehicleId=${shop.idOf('ann')}&vehicleId=${shop.idOf('bob')}`;
    expect(await ids(couriers)).toEqual(['ice', 'pizza']);
    expect(await ids(`${couriers}&status=completed`)).toEqual(['pizza']);
    expect(await ids(couriers, other.client)).toEqual([]);
    expect(await ids('tag=cold')).toEqual(['ice', 'sorbet']);
    expect(await ids('tag=cold&tag=big', server)).toEqual(['ice']);
    expect(await ids('q=I')).toEqual(['ice', 'pizza']);
    expect(await ids('q=99&status=searching')).toHaveLength(20);
    expect(await ids('q=o&order=desc')).toEqual(['sorbet', 'soup']);
    expect(await ids(`${couriers}&order=desc`)).toEqual(['pizza', 'ice']);
    expect(await ids('status=assigned,completed&order=asc', server)).toEqual(['ice', 'soup', 'pizza']);
    expect(await ids('order=desc', other.client)).toEqual([]);
  });

  it("lists messages of several statuses in one order, each with its fence's limit and a link", async () => {
    receiver.answer = ({ path }) => ({ status: Number(path.slice(1)) });
    const client = await ownerNamed('told');
    await server.put('/v1/vehicles/told-van', { owner: 'told' });
    const notify = [200, 410, 503].map((status) => ({
      webhook: `${receiver.url}/${status}`,
      types: ['speeding', 'dwell'],
    }));
    const fence = { name: 'Yard', speedLimitKmh: 30, dwellSeconds: 1, ...circleAt(HOME, 500), notify };
    await client.put('/v1/fences/yard', fence);
    await client.post(
      '/v1/positions',
      [0, 42].map((speed, index) => ({
        vehicleId: 'told-van',
        ...HOME,
        speed,
        timestamp: Date.now() + 2000 * index,
      })),
    );
    const all = await eventually(async () => {
      const items = await client.all('/v1/deliveries?order=desc');
      return items.filter(({ attemptCount }) => attemptCount > 0).length === 6 && items;
    });
    const undelivered = all.filter(({ status }) => status !== 'delivered').map(({ id }) => id);
    expect(undelivered).toHaveLength(4);
    expect(await listed(client, '/v1/deliveries?status=failed,pending&order=desc', 'id')).toEqual(
      undelivered,
    );
    expect(await listed(client, '/v1/deliveries?status=pending,failed', 'id')).toEqual(
      undelivered.toReversed(),
    );

    await client.put('/v1/fences/yard', { ...fence, speedLimitKmh: 90, notify: undefined });
    await server.settle();
    const [, dwell, speeding] = await client.all('/v1/alerts?fenceId=yard');
    expect([dwell.limitSeconds, dwell.limitKmh, speeding.limitSeconds, speeding.limitKmh]).toEqual([
      1,
      undefined,
      undefined,
      30,
    ]);
    const { message } = JSON.parse(receiver.requests.find(({ body }) => body.includes(speeding.id)).body);
    expect(message).toContain('at 42 km/h (limit 30 km/h).');
    expect(message.split('\n')).toContain(`https://fleet.example.com/map/#/alerts/alert?id=${speeding.id}`);
    expect((await client.get('/v1/map')).publicUrl).toBe('https://fleet.example.com/map');
    expect(all.find(({ type }) => type === 'dwell').message).toContain(', after 1 s.');
  });

  it('groups rejected inputs by reason and vehicle, and reaches those behind a flood', async () => {
    const client = await ownerNamed('sloppy');
    await server.post('/v1/vehicles', [
      { vehicleId: 'sloppy-1', owner: 'sloppy', name: 'Tipper' },
      { vehicleId: 'sloppy-2', owner: 'sloppy' },
    ]);
    const bad = (vehicleId, latitude) => ({ vehicleId, latitude, longitude: 1 });
    await client.request('POST', '/v1/positions', [
      ...[91, 92.5, 93].map((latitude) => bad('sloppy-1', latitude)),
      { vehicleId: 'sloppy-1', latitude: 0, longitude: 0 },
      bad('sloppy-2', 91),
    ]);
    await server.settle();
    const counts = async (query = '') =>
      (await listed(client, `/v1/rejected/groups?${query}`, 'count')).sort();
    expect(await counts()).toEqual([1, 1, 3]);
    expect(await counts('q=tipper')).toEqual([1, 3]);
    const group = (await client.all('/v1/rejected/groups')).find(({ count }) => count === 3);
    expect(await listed(client, `/v1/rejected?group=${group.id}`, 'vehicleId')).toEqual(
      Array(3).fill('sloppy-1'),
    );
    expect(await (await ownerNamed('rival')).all('/v1/rejected/groups')).toEqual([]);

    await client.request('POST', '/v1/positions', Array(GROUPED_REJECTIONS).fill(bad('sloppy-2', 99)));
    await server.settle();
    const { items, earlier } = await client.get('/v1/rejected/groups');
    expect(items).toMatchObject([{ count: GROUPED_REJECTIONS }]);
    expect(await counts(`before=${earlier}`)).toEqual([1, 1, 3]);
  });
}
