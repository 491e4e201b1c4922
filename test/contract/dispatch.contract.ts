import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { type Deploy, eventually, startServer } from '../harness.ts';
import { seededRandom } from '../seeded-random.ts';
import { auditChanges, openShop } from './dispatch-shop.ts';

export function dispatchContract(deploy: Deploy) {
  let server;
  beforeAll(async () => {
    server = await startServer(deploy());
    await server.post('/v1/positions', { vehicleId: 'first', latitude: 50, longitude: 50 });
    await server.settle();
  });
  afterAll(() => server?.remove());

  matching(() => openShop(server));
  answering(() => openShop(server));
  separating(() => server);
  surviving(() => server);
}

function matching(open) {
  it('gives an order the nearest vehicle that is a courier and suits it', async () => {
    const shop = await open();
    const tags = ['bike', 'cold'];
    await shop.hire({
      busy: [10, { tags, attributes: { available: false } }],
      unsaid: [20, { tags, attributes: undefined }],
      stale: [30, { tags, timestamp: Date.now() - 130_000 }],
      warm: [40, { tags: ['bike'] }],
      right: [500, { tags }],
      far: [5100, { tags }],
    });
    await shop.order('__proto__', 0, { tags });
    expect(await shop.until('__proto__', 'assigned', 'right')).toMatchObject({
      owner: shop.owner,
      distanceMeters: 500,
      version: 2,
    });
    expect(await shop.order('🍕/2', 0, { tags })).toMatchObject({ status: 'searching' });
    await shop.hire({ busy: [4000, { tags }] });
    await shop.until('🍕/2', 'assigned', 'busy');
  });

  it('matches an array together: as many as possible, then the least distance', async () => {
    const shop = await open();
    await shop.hire({ middle: 1000, behind: -1500, north: 30_000, further: 31_000 });
    await shop.client.post('/v1/orders', [
      { orderId: 'easy', ...shop.at(900) },
      { orderId: 'fussy', ...shop.at(2000), maxDistanceMeters: 1100 },
      { orderId: 'first', ...shop.at(30_400) },
      { orderId: 'second', ...shop.at(29_500) },
    ]);
    for (const [orderId, name] of Object.entries({
      easy: 'behind',
      fussy: 'middle',
      first: 'further',
      second: 'north',
    })) {
      await shop.until(orderId, 'assigned', name);
    }
  });

  it('matches an array of many records together, and pages through it by status', async () => {
    const shop = await open();
    await shop.hire({ ann: 0 });
    const orders = Array.from({ length: 5000 }, (_, index) => ({
      orderId: `o${index}`,
      ...shop.at(2500 - index / 2),
      expiresAt: Date.now() + 3_600_000,
    }));
    expect((await shop.client.post('/v1/orders', orders)).items).toHaveLength(5000);
    await shop.until('o4999', 'assigned', 'ann');
    expect(await shop.answer('o4999', 'complete')).toBe(200);
    await shop.until('o4998', 'assigned', 'ann');
    const idsWith = async (status) =>
      (await shop.client.all(`/v1/orders?status=${status}`)).map(({ orderId }) => orderId);
    expect(await idsWith('completed,assigned')).toEqual(['o4998', 'o4999']);
    expect(await idsWith('searching')).toEqual(
      orders
        .slice(0, -2)
        .map(({ orderId }) => orderId)
        .sort(),
    );
  });

  it('expires an order, and takes none of an array that holds a bad one', async () => {
    const shop = await open();
    await shop.order('brief', 0, { expiresAt: Date.now() + 300 });
    await shop.until('brief', 'expired');
    const { status, body } = await shop.client.request('POST', '/v1/orders', [
      { orderId: 'good', ...shop.at(1) },
      { orderId: 'bad' },
    ]);
    expect([status, body.detail]).toEqual([400, expect.stringMatching(/index 1.*latitude/)]);
    expect(await shop.client.all('/v1/orders')).toHaveLength(1);
  });
}

function answering(open) {
  it('offers an order to one courier after another, and streams each change', async () => {
    const shop = await open();
    const stream = await shop.client.stream('/v1/orders/stream');
    await shop.hire({ ann: 100, bob: 200 });
    await shop.order('o', 0, { offerSeconds: 600 });
    await shop.until('o', 'offered', 'ann');
    expect([
      await shop.answer('o', 'accept'),
      await shop.answer('o', 'accept', 'bob'),
      await shop.answer('o', 'complete'),
    ]).toEqual([400, 409, 409]);
    expect(await shop.answer('o', 'decline', 'ann')).toBe(200);
    await shop.until('o', 'offered', 'bob');
    const answers = [
      ['accept', 'ann', 409],
      ['accept', 'bob', 200],
      ['accept', 'bob', 200],
      ['complete', 'ann', 409],
      ['complete', 'bob', 200],
      ['cancel', undefined, 409],
    ];
    for (const [action, name, status] of answers) expect(await shop.answer('o', action, name)).toBe(status);
    expect(await shop.order('o', 50)).toMatchObject({ status: 'completed', latitude: 0 });

    const statuses = ['searching', 'offered', 'searching', 'offered', 'assigned', 'completed'];
    await eventually(() => stream.events.length === statuses.length);
    expect(stream.events.map(({ data }) => data.status)).toEqual(statuses);
    expect(stream.events[1].data).toMatchObject({
      orderId: 'o',
      owner: shop.owner,
      ...shop.at(0),
      vehicleId: shop.idOf('ann'),
      distanceMeters: 100,
      createdAt: stream.events[0].data.timestamp,
    });
    const resumed = await shop.client.stream('/v1/orders/stream', stream.events[2].id);
    await eventually(() => resumed.events.length === 3);
    expect(resumed.events).toEqual(stream.events.slice(3));
    for (const opened of [stream, resumed]) opened.close();
  });

  it('does not ask again a courier whose offer timed out, and frees one whose order is cancelled', async () => {
    const shop = await open();
    await shop.hire({ ann: 100 });
    await shop.order('lapsing', 0, { offerSeconds: 0.2 });
    await eventually(async () => (await shop.until('lapsing', 'searching')).unansweredBy);
    expect(await shop.answer('lapsing', 'accept', 'ann')).toBe(409);
    await shop.order('first', 0);
    await shop.until('first', 'assigned', 'ann');
    await shop.order('second', 3000);
    expect(await shop.answer('first', 'cancel')).toBe(200);
    await shop.until('second', 'assigned', 'ann');
  });

  it('lets one of two answers that race win', async () => {
    const shop = await open();
    await shop.hire({ ann: 100 });
    for (let round = 0; round < 5; round++) {
      await Promise.all([1, 2, 3].map(() => shop.order(round, 0)));
      await shop.until(round, 'assigned', 'ann');
      const statuses = await Promise.all(['complete', 'cancel'].map((action) => shop.answer(round, action)));
      expect(statuses.toSorted()).toEqual([200, 409]);
      expect(await shop.until(round, statuses[0] === 200 ? 'completed' : 'cancelled', 'ann')).toMatchObject({
        version: 3,
      });
    }
  });
}

function separating(getServer) {
  it("keeps owners' orders and couriers apart, and gives an admin's order any courier", async () => {
    const server = getServer();
    const [ours, theirs] = [await openShop(server), await openShop(server)];
    const stream = await theirs.client.stream('/v1/orders/stream');
    await ours.hire({ ann: 100, bob: 200 });
    await ours.order('private', 0, { tags: ['none'] });
    await ours.order('shared', 0, { tags: ['none'] });
    expect(await theirs.order('shared', 0, ours.at(0))).toMatchObject({
      status: 'searching',
      owner: theirs.owner,
    });
    await server.post('/v1/orders', { orderId: 'anyone', ...ours.at(0) });
    await eventually(async () => (await server.get('/v1/orders/anyone')).vehicleId === ours.idOf('ann'));

    const viewer = await server.withKey({ role: 'viewer', owner: ours.owner });
    for (const [client, method, path, status] of [
      [theirs.client, 'GET', 'private', 404],
      [theirs.client, 'POST', 'private/cancel', 404],
      [theirs.client, 'GET', `private?owner=${ours.owner}`, 403],
      [ours.client, 'GET', 'anyone', 404],
      [viewer, 'GET', 'private', 200],
      [viewer, 'POST', 'private/cancel', 403],
      [server, 'GET', 'private', 200],
      [server, 'GET', 'shared', 409],
      [server, 'GET', `shared?owner=${ours.owner}`, 200],
    ]) {
      expect((await client.request(method, `/v1/orders/${path}`)).status, path).toBe(status);
    }
    expect(
      (await theirs.client.request('POST', '/v1/orders', { orderId: 'x', ...ours.at(0), owner: ours.owner }))
        .status,
    ).toBe(403);
    const { next } = await ours.client.get('/v1/orders?limit=1');
    for (const query of ['', '?status=searching', `?cursor=${next}`, `?status=searching&cursor=${next}`]) {
      expect(
        (await theirs.client.get(`/v1/orders${query}`)).items.filter(({ owner }) => owner !== theirs.owner),
      ).toEqual([]);
    }
    await theirs.until('shared', 'searching');
    await eventually(() => stream.events.length > 0);
    expect(stream.events.map(({ data }) => data.owner)).toEqual([theirs.owner]);
    stream.close();
  });
}

function surviving(getServer) {
  it('holds no courier twice through races, repeats and SIGKILL', async () => {
    const server = getServer();
    const shop = await openShop(server);
    const random = seededRandom(7);
    const stream = await shop.client.stream('/v1/orders/stream');
    await shop.order('start', 0, { expiresAt: 1 });
    const { id: start, data: firstChange } = await eventually(() => stream.events[0]);
    stream.close();

    const acknowledged = new Set();
    let answerCount = 0;
    let isOver = false;
    const act = async () => {
      const orderId = `o${Math.floor(random() * (20 + answerCount))}`;
      await shop.order(orderId, random() * 2000, { offerSeconds: [0, 0.3, 600][Math.floor(random() * 3)] });
      acknowledged.add(orderId);
      const { items } = await shop.client.get('/v1/orders?status=offered,assigned');
      const held = items[Math.floor(random() * items.length)];
      const action = ['accept', 'decline', 'complete', 'cancel'][Math.floor(random() * 4)];
      if (held && (await shop.answer(held.orderId, action, held.vehicleId.split(':')[1])) === 200)
        answerCount++;
    };
    const actors = Array.from({ length: 6 }, async () => {
      while (!isOver)
        await act().catch((error) => (error instanceof TypeError ? sleep(50) : Promise.reject(error)));
    });
    const disturb = async () => {
      for (let life = 1; life <= 3; life++) {
        await shop.hire(
          Object.fromEntries(Array.from({ length: 8 }, (_, index) => [`c${index}`, index * 250])),
        );
        const goal = answerCount + 25;
        await eventually(() => answerCount >= goal, 100_000);
        if (life < 3) await server.restart('SIGKILL');
      }
    };
    await Promise.all([disturb().finally(() => (isOver = true)), ...actors]);

    const { events, close } = await shop.client.stream('/v1/orders/stream', start);
    await eventually(async () => {
      const published = auditChanges([firstChange, ...events.map(({ data }) => data)]);
      const stored = await shop.client.all('/v1/orders');
      expect(stored.map(({ orderId }) => orderId)).toEqual(expect.arrayContaining([...acknowledged]));
      expect(stored).toHaveLength(published.size);
      for (const order of stored) expect(order).toMatchObject(published.get(order.orderId));
      return true;
    });
    close();
  });
}
