import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Deploy, eventually, startServer } from '../harness.ts';
import { CENTER, circle } from '../scenario.ts';

const DATA = {
  battery: 15,
  'Temp[C]': 4,
  age: '<20',
  note: '',
  'Area [km2]': 3,
  checked_in: true,
  'a.b': '<none>',
};
const SEARCHES = [
  ['GET', '/v1/positions', 'attr'],
  ['GET', '/v1/vehicles', 'attr'],
  ['POST', '/v1/vehicles/nearest', 'attr'],
  ['GET', '/v1/fences', 'prop'],
];

/** A request is taken as it was meant, or refused. It is never taken for another. */
export function requestsContract(deploy: Deploy): void {
  let server;
  const search = (method, path, query) =>
    server.request(method, `${path}?${query}`, method === 'POST' ? [CENTER] : undefined);
  beforeAll(async () => {
    server = await startServer(deploy());
    await server.post('/v1/fences', circle({ properties: DATA }));
    await server.post('/v1/positions', { vehicleId: 'nearest', ...CENTER, attributes: DATA });
    await server.settle();
  });
  afterAll(() => server?.remove());

  test.for(SEARCHES)('%s %s refuses a filter that it does not understand', async ([method, path, prefix]) => {
    const comparisons = [
      '<20',
      '>20',
      '<=20',
      '>=20',
      '!=3',
      '<>3',
      '[ne]=20',
      ' [lt]=20',
      '[]=3',
      '~=1',
      '.lt=20',
      '__gte=1',
      '=<20',
      '=>=20',
      '==15',
      '=lt.20',
      ' = 15',
    ];
    for (const [filter, cause] of [
      ...comparisons.map((rest) => [`battery${rest}`, /battery.*looks like a comparison/]),
      ['battery[lt]=low', /needs a number/],
      ['=20', /no name/],
      ['[eq]=20', /no name/],
      ['battery', /no value/],
      ['battery:15', /no value/],
      [`battery=1&${prefix}.battery=2`, /twice/],
      [`battery=1&${prefix}.battery[eq]=2`, /repeats/],
    ]) {
      const { status, body } = await search(method, path, `${prefix}.${filter}`);
      expect([status, body.detail], filter).toEqual([400, expect.stringMatching(cause)]);
    }
  });

  test.for(SEARCHES)('%s %s can match any name and any text', async ([method, path, prefix]) => {
    const found = [
      'battery=15',
      'Area [km2]=3',
      'checked_in=true',
      'a.b=<none>',
      'Temp[C][eq]=4',
      'age[eq]=<20',
      'note[eq]=',
      'battery[lt]=100',
      `battery[gte]=15&${prefix}.battery[lte]=15.0`,
      'battery[in]=9,15',
    ];
    for (const filter of [
      ...found,
      'battery=16',
      'battery[eq]=16',
      'battery[gt]=15',
      'battery[in]=1,5',
      'note[lt]=1',
    ]) {
      const { body } = await search(method, path, `${prefix}.${filter}`);
      expect(body.items ?? body[0], filter).toHaveLength(found.includes(filter) ? 1 : 0);
    }
  });

  test.for(['alerts/stream', 'visits', 'rejected', 'reports/time-on-site', 'orders', 'deliveries'])(
    '/v1/%s refuses attribute filters, which it would not apply',
    async (list) => {
      for (const name of ['attr.battery', 'prop.battery']) {
        const { status, body } = await server.request('GET', `/v1/${list}?${name}=15`);
        expect([status, body.detail]).toEqual([400, expect.stringContaining(name)]);
      }
    },
  );

  test.for(['positions', 'alerts', 'visits', 'reports/time-on-site'])(
    '/v1/%s refuses a near that it would ignore',
    async (list) => {
      const { status, body } = await server.request('GET', `/v1/${list}?near=1,1&bbox=-180,-90,180,90`);
      expect([status, body.detail]).toEqual([400, expect.stringContaining('near needs radiusMeters')]);
    },
  );

  test('an order named stream can be read and cancelled, and the stream still flows', async () => {
    const read = () => server.request('GET', '/v1/orders/stream', undefined, { accept: 'application/json' });
    expect((await read()).status).toBe(404);
    await server.post('/v1/orders', { orderId: 'stream', ...CENTER });
    expect((await read()).body).toMatchObject({ orderId: 'stream', status: 'searching' });
    for (const accept of [
      'text/event-stream',
      'application/json, text/plain, */*',
      'application/json, text/event-stream',
    ]) {
      const response = await fetch(`${server.url}/v1/orders/stream`, {
        headers: { authorization: `Bearer ${server.key}`, accept },
      });
      expect(response.headers.get('content-type')).toContain('text/event-stream');
      await response.body.cancel();
    }
    const stream = await server.stream('/v1/orders/stream');
    await server.post('/v1/orders/stream/cancel');
    expect((await eventually(() => stream.events[0])).data).toMatchObject({
      orderId: 'stream',
      status: 'cancelled',
    });
    stream.close();
  });

  test('no other route hides an id that users choose', async () => {
    const { paths } = await server.get('/openapi.json');
    const routes = Object.entries(paths).flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => `${method} ${path}`),
    );
    const patterns = routes
      .filter((route) => route.includes('{'))
      .map((route) => new RegExp(`^${route.replace(/\{\w+\}/g, '[^/{]+')}$`));
    // Fenceline chooses the ids of alerts.
    const hiding = routes.filter(
      (route) => !route.includes('/alerts/') && patterns.some((pattern) => pattern.test(route)),
    );
    expect(hiding).toEqual(['get /v1/orders/stream']);
    await server.put('/v1/vehicles/nearest', { name: 'Nearest' });
    expect(await server.get('/v1/vehicles/nearest')).toMatchObject({ vehicleId: 'nearest', name: 'Nearest' });
  });
}
