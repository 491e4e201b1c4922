import { afterAll, beforeAll, expect, test } from 'vitest';
import { Fenceline } from '../../pipeline/client/index.ts';
import { Client } from '../client.ts';
import { deleteRedisKeys } from '../cluster/delete-redis-keys.ts';
import { type Deploy, eventually, startServer } from '../harness.ts';
import { iso, place } from '../scenario.ts';
import { openShop } from './dispatch-shop.ts';

const HOUR_MS = 3_600_000;
const inHours = (hours) => new Date(Date.now() + hours * HOUR_MS).toISOString();

export function linksContract(deploy: Deploy) {
  let server;
  beforeAll(async () => {
    server = await startServer({ ...deploy(), FENCELINE_LOG_LEVEL: 'debug' });
  });
  afterAll(() => server?.remove());

  const follow = ({ token }) => new Client(server.url, token).request('GET', '/follow/position');
  const statusOf = async (link) => (await follow(link)).status;
  const positionOf = async (link) =>
    (await new Client(server.url, link.token).get('/follow/position')).position;
  const idsOf = async (client, query = '') => (await client.all(`/v1/links${query}`, 2)).map(({ id }) => id);
  const pathOf = (vehicleId) => `/v1/vehicles/${encodeURIComponent(vehicleId)}`;

  async function shopWithVan() {
    const shop = await openShop(server);
    await shop.hire({ van: 0 });
    await server.settle();
    const vehicleId = shop.idOf('van');
    return {
      ...shop,
      vehicleId,
      share: (fields = {}) => shop.client.post('/v1/links', { vehicleId, ...fields }),
    };
  }

  test('a link shows the present place and time, and nothing else, until it is revoked', async () => {
    const { client, owner, idOf } = await openShop(server);
    const vehicleId = idOf('van');
    await server.put(pathOf(vehicleId), { owner, name: 'Ann' });
    const typed = new Fenceline({ url: server.url, key: client.key });
    const link = await typed.createLink({ vehicleId, name: 'Mr Lee' });
    const { token, url, path, ...listed } = link;
    expect([token, url]).toEqual([
      expect.stringMatching(/^fl_[0-9a-f]{32}$/),
      `${server.url}/follow#${token}`,
    ]);
    expect(Math.round((Date.parse(link.expiresAt) - Date.parse(link.createdAt)) / HOUR_MS)).toBe(24);
    expect(await typed.links({ vehicleId }).all()).toEqual([listed]);
    expect(await positionOf(link)).toBeNull();

    await client.post('/v1/positions', {
      vehicleId,
      ...place(7),
      timestamp: iso(0),
      speed: 30,
      phone: '0100',
    });
    await server.settle();
    const { body, headers } = await follow(link);
    expect(body).toEqual({ position: { ...place(7), timestamp: iso(0) }, expiresAt: link.expiresAt });
    expect(headers.get('cache-control')).toBe('no-store');

    for (const route of ['vehicles', 'links', 'map', 'status'])
      expect((await new Client(server.url, token).request('GET', `/v1/${route}`)).status).toBe(401);
    for (const other of [client.key, server.key, link.id]) expect(await statusOf({ token: other })).toBe(404);
    expect(await statusOf({ token: '' })).toBe(401);
    expect((await client.request('GET', `/follow/${token}`)).body.detail).not.toContain(token);

    await typed.revokeLink(link.id);
    expect((await follow(link)).body).toEqual((await follow({ token: 'unknown' })).body);
    expect([await statusOf(link), await idsOf(client)]).toEqual([404, []]);
    expect(server.output).not.toContain(token);
  });

  test('a fix that may be a stray is not shown', async () => {
    const { client, owner, idOf } = await openShop(server);
    const vehicleId = idOf('van');
    await server.put(pathOf(vehicleId), { owner });
    const link = await client.post('/v1/links', { vehicleId });
    const fix = (seconds, meters) => ({ timestamp: iso(seconds), ...place(meters) });
    const shownAfter = async (...fixes) => {
      await client.post(
        '/v1/positions',
        fixes.map((each) => ({ vehicleId, ...each })),
      );
      await server.settle();
      return positionOf(link);
    };
    expect(await shownAfter(fix(0, 0), fix(10, 1), fix(20, 2), fix(30, 1500))).toEqual(fix(20, 2));
    expect(await shownAfter(fix(40, 3))).toEqual(fix(40, 3));
    expect(await shownAfter(fix(50, 1500))).toEqual(fix(40, 3));
    expect(await shownAfter(fix(60, 1501))).toEqual(fix(60, 1501));
  });

  test.each([
    ['changes owner and changes back', (owner) => [{ owner: 'another' }, { owner }]],
    ['loses its owner and gets it back', (owner) => [{ owner: null }, { owner }]],
    ['is retired and comes back', () => [{ retired: true }, { retired: false }]],
  ])('a link ends for good when its vehicle %s', async (_name, changesFor) => {
    const { client, owner, vehicleId, share } = await shopWithVan();
    const link = await share();
    await client.put(pathOf(vehicleId), { name: 'Renamed', tags: ['blue'] });
    await server.put(pathOf(vehicleId), { owner });
    expect(await statusOf(link)).toBe(200);
    for (const change of changesFor(owner)) {
      expect(await server.put(pathOf(vehicleId), change)).not.toHaveProperty('tenureSinceMs');
      expect([await statusOf(link), await idsOf(client)]).toEqual([404, []]);
    }
    expect(await statusOf(await share())).toBe(200);
  });

  test("erasing a vehicle ends its links for good, and a former owner's erasure ends none", async () => {
    await server.post('/v1/positions', { vehicleId: 'unregistered', ...place(0) });
    const link = await server.post('/v1/links', { vehicleId: 'unregistered' });
    await server.delete(pathOf('unregistered'));
    await server.post('/v1/positions', { vehicleId: 'unregistered', ...place(9) });
    expect([await statusOf(link), await idsOf(server, '?vehicleId=unregistered')]).toEqual([404, []]);

    const { client, vehicleId } = await shopWithVan();
    await server.put(pathOf(vehicleId), { owner: 'next' });
    const nexts = await server.post('/v1/links', { vehicleId });
    await client.delete(pathOf(vehicleId));
    expect([nexts.owner, await statusOf(nexts)]).toEqual(['next', 200]);
  });

  test("an order's link shows a courier only while the order is assigned to it", async () => {
    const { client, hire, order, answer, until, at } = await openShop(server);
    await order('pizza', 0, { offerSeconds: 600 });
    const link = await client.post('/v1/links', { orderId: 'pizza' });
    expect(await positionOf(link)).toBeNull();
    await hire({ near: 10, far: 500 });
    const first = (await eventually(async () => (await client.get('/v1/orders/pizza')).vehicleId)).split(
      ':',
    )[1];
    const [second, meters] = first === 'near' ? ['far', 500] : ['near', 10];
    expect(await positionOf(link)).toBeNull();
    await answer('pizza', 'decline', first);
    await until('pizza', 'offered', second);
    expect(await positionOf(link)).toBeNull();
    await answer('pizza', 'accept', second);
    expect(await positionOf(link)).toMatchObject(at(meters));
    expect(await idsOf(client, '?orderId=pizza')).toEqual([link.id]);

    await answer('pizza', 'complete');
    expect([await statusOf(link), await idsOf(client)]).toEqual([404, []]);
    const late = await client.request('POST', '/v1/links', { orderId: 'pizza' });
    expect([late.status, late.body.detail]).toEqual([409, expect.stringContaining('is completed')]);
  });

  test('a courier that changes hands is hidden even if the order keeps it', async () => {
    const { owner, vehicleId, at } = await shopWithVan();
    await server.post('/v1/orders', { orderId: 'admins', ...at(0) });
    const link = await server.post('/v1/links', { orderId: 'admins' });
    await eventually(() => positionOf(link));
    for (const next of ['another', owner]) {
      await server.put(pathOf(vehicleId), { owner: next });
      expect(await positionOf(link)).toBeNull();
    }
    expect(await server.get('/v1/orders/admins')).toMatchObject({ status: 'assigned', vehicleId });
  });

  test("two owners never see, make or revoke each other's links", async () => {
    const [acme, rival] = [await shopWithVan(), await openShop(server)];
    const made = [
      await acme.share(),
      await acme.share(),
      await server.post('/v1/links', { vehicleId: acme.vehicleId }),
    ];
    for (const shop of [acme, rival]) await shop.order('same', 9000);
    made.push(await acme.client.post('/v1/links', { orderId: 'same' }));
    const rivals = await rival.client.post('/v1/links', { orderId: 'same' });
    const ids = made.map(({ id }) => id).toSorted();
    expect((await idsOf(acme.client)).toSorted()).toEqual(ids);
    expect((await idsOf(server, `?owner=${acme.owner}`)).toSorted()).toEqual(ids);
    expect(await idsOf(server)).toEqual(expect.arrayContaining([...ids, rivals.id]));
    for (const query of ['', '?orderId=same']) expect(await idsOf(rival.client, query)).toEqual([rivals.id]);
    expect(await idsOf(rival.client, `?vehicleId=${acme.vehicleId}`)).toEqual([]);
    expect((await rival.client.request('POST', '/v1/links', { vehicleId: acme.vehicleId })).status).toBe(404);
    expect((await rival.client.request('DELETE', `/v1/links/${ids[0]}`)).status).toBe(404);
    expect(await Promise.all(made.map(statusOf))).toEqual([200, 200, 200, 200]);
  });

  test('a request that cannot be met says why', async () => {
    const { client, vehicleId } = await shopWithVan();
    const refusalOf = async (body) => {
      const { status, body: problem } = await client.request('POST', '/v1/links', body);
      return `${status} ${problem.detail}`;
    };
    expect(await refusalOf({})).toMatch(/^400 A link needs vehicleId or orderId/);
    expect(await refusalOf({ vehicleId, orderId: 'a' })).toMatch(/^400 .*not both/);
    expect(await refusalOf({ orderId: 'unknown' })).toMatch(/^404 There is no order/);
    expect(await refusalOf({ vehicleId, expiresAt: 'soon' })).toMatch(/^400 expiresAt must be ISO 8601/);
    expect(await refusalOf({ vehicleId, expiresAt: inHours(-1) })).toMatch(/^400 .*in the future/);
    expect(await refusalOf({ vehicleId, expiresAt: inHours(31 * 24) })).toMatch(/^400 .*within 30 days/);
    await client.put(pathOf(vehicleId), { retired: true });
    expect(await refusalOf({ vehicleId })).toMatch(/^409 .*is retired/);
  });

  test('links, and their endings, outlast a restart and an emptied Redis', async () => {
    const { client, vehicleId, share, at } = await shopWithVan();
    const ended = await share();
    for (const retired of [true, false]) await client.put(pathOf(vehicleId), { retired });
    const [kept, revoked] = [await share(), await share()];
    await client.delete(`/v1/links/${revoked.id}`);
    const { FENCELINE_REDIS_URL: redisUrl, FENCELINE_PREFIX: prefix } = server.environment;
    await server.stop(redisUrl ? 'SIGTERM' : 'SIGKILL');
    if (redisUrl) await deleteRedisKeys({ redisUrl, prefix });
    await server.start();
    expect(await eventually(() => positionOf(kept))).toMatchObject(at(0));
    expect([await statusOf(ended), await statusOf(revoked), await idsOf(client)]).toEqual([
      404,
      404,
      [kept.id],
    ]);
  });
}
