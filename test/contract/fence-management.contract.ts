import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Deploy, eventually, startServer } from '../harness.ts';
import { CENTER, circle, iso, place } from '../scenario.ts';

const at = ({ latitude, longitude }) => `${latitude},${longitude}`;
const circleAt = ({ latitude, longitude }, fields) =>
  circle({ geometry: { type: 'Point', coordinates: [longitude, latitude] }, ...fields });
const fenceIds = async (client, query = '') =>
  (await client.all(`/v1/fences?${query}`, 2)).map(({ id }) => id);
const vehicleIds = async (client, query = '') =>
  (await client.all(`/v1/vehicles?${query}`, 2)).map(({ vehicleId }) => vehicleId);

export function fenceManagementContract(deploy: Deploy) {
  let server;
  const ownerKey = (owner) => server.withKey({ role: 'owner', owner });
  beforeAll(async () => {
    server = await startServer(deploy());
  });
  afterAll(() => server?.remove());

  test('fences with no geometry are saved, found and shown, and outlive a restart', async () => {
    const ann = await ownerKey('kinds');
    const { items, warnings } = await ann.post('/v1/fences', [
      { id: 'all', everywhere: true, speedLimitKmh: 110, where: { route: '7', battery: { lt: 20 } } },
      circle({ id: 'depot' }),
      { id: 'idle', everywhere: true },
      { id: 'trailer', rule: 'keep-in', around: { vehicles: ['truck'] }, radiusMeters: 100 },
    ]);
    expect(warnings).toEqual([
      expect.stringMatching(/"idle" raises no alerts/),
      expect.stringMatching(/"truck" is not/),
    ]);
    await server.restart();
    expect(await ann.all('/v1/fences')).toEqual(items);
    expect(await ann.put('/v1/fences/all', items[0])).toEqual(items[0]);
    for (const query of [
      `contains=${at(CENTER)}`,
      `near=${at(CENTER)}`,
      'bbox=-98,30,-97,31',
      'inFence=depot',
      'inFence=all',
    ])
      expect(await fenceIds(ann, query), query).toEqual(['all', 'depot', 'idle']);
    expect(await fenceIds(ann, `contains=${at(place(1001))}`)).toEqual(['all', 'idle']);
    expect((await ann.request('GET', '/v1/vehicles?inFence=trailer')).body.detail).toMatch(
      /moves with vehicles/,
    );
    expect((await ann.request('GET', '/v1/fences?contains=200,1')).body.detail).toMatch(/^contains must be/);
    expect((await ann.get('/v1/map')).bounds[0]).toBeCloseTo(CENTER.longitude, 1);
    expect((await ann.get('/v1/map/fences?bbox=0,0,1,1')).items).toHaveLength(3);
    expect((await server.settle()).problems).toEqual([]);
  });

  test('a look-back follows `where`, and refuses a fence that can have no stored visits', async () => {
    const ann = await ownerKey('past');
    await ann.put('/v1/vehicles/past%2Fvan', {});
    const reports = [{ battery: 50 }, { battery: '15' }, { door: 'open' }, { battery: 80 }, {}];
    await ann.post(
      '/v1/positions',
      reports.map((attributes, minute) => ({
        vehicleId: 'past/van',
        ...CENTER,
        timestamp: iso(60 * minute),
        attributes,
      })),
    );
    await ann.post('/v1/fences', [
      { id: 'low', everywhere: true, rule: 'keep-out', where: { battery: { lt: 20 } } },
      { id: 'sos', everywhere: true, alarms: true },
      { id: 'near', around: { tags: ['bus'] }, radiusMeters: 100 },
    ]);
    const lookBack = async (id) =>
      (await ann.request('POST', `/v1/fences/${id}/look-back`, { from: iso(0), to: iso(600) })).status;
    expect([await lookBack('low'), await lookBack('sos'), await lookBack('near')]).toEqual([202, 400, 400]);
    await server.settle();
    expect(await ann.all('/v1/visits')).toMatchObject([{ fenceId: 'low', start: iso(60), end: iso(180) }]);
  });

  test("q, tag and vehicleId find an owner's own fences and vehicles", async () => {
    const [ann, bob] = [await ownerKey('q-ann'), await ownerKey('q-bob')];
    await ann.post('/v1/vehicles', [
      { vehicleId: 'q-ann/1', name: 'Müller, Große Straße', tags: ['cold'] },
      { vehicleId: 'q-ann/2', name: 'Mull tipper' },
      { vehicleId: 'q-ann/3' },
    ]);
    await bob.put('/v1/vehicles/q-bob%2F1', { name: 'Muller' });
    await server.post(
      '/v1/positions',
      ['q-ann/2', 'MULLION'].map((vehicleId) => ({ vehicleId, ...CENTER, battery: '15' })),
    );
    await ann.post('/v1/fences', [
      circle({ id: 'a', name: 'Café (50%)', tags: ['cold'] }),
      circle({ id: 'cafeteria', vehicles: ['q-ann/2'] }),
      circle({ id: 'b', name: 'Yard' }),
    ]);
    await bob.post('/v1/fences', circle({ id: 'cafe' }));
    await server.settle();

    expect(await vehicleIds(ann, 'q=mull')).toEqual(['q-ann/1', 'q-ann/2']);
    expect(await vehicleIds(ann, 'q=grosse')).toEqual(['q-ann/1']);
    expect(await vehicleIds(ann, `q=mull&near=${at(CENTER)}`)).toEqual(['q-ann/2']);
    expect(await vehicleIds(server, 'q=mull')).toEqual(['MULLION', 'q-ann/1', 'q-ann/2', 'q-bob/1']);
    expect(await vehicleIds(server, 'q=mull&attr.battery[lt]=20')).toEqual(['MULLION', 'q-ann/2']);
    const listed = 'vehicleId=q-ann/3&vehicleId=MULLION&vehicleId=q-bob/1&vehicleId=none';
    expect(await vehicleIds(server, listed)).toEqual(['MULLION', 'q-ann/3', 'q-bob/1']);
    expect(await vehicleIds(ann, listed)).toEqual(['q-ann/3']);
    expect(await fenceIds(ann, 'q=CAFE')).toEqual(['a', 'cafeteria']);
    expect(await fenceIds(ann, 'q=(50%25')).toEqual(['a']);
    expect(await fenceIds(ann, 'tag=cold')).toEqual(['a']);
    expect(await fenceIds(ann, 'vehicleId=q-ann/1')).toEqual(['a', 'b']);
    expect(await fenceIds(bob, 'vehicleId=q-ann/1')).toEqual([]);
  });

  test('many fences are deleted at once, but only by their ids or their count', async () => {
    const [ann, bob] = [await ownerKey('delete-ann'), await ownerKey('delete-bob')];
    const ids = ['old-1', 'old-2', 'x', 'y'];
    for (const client of [ann, bob])
      await client.post(
        '/v1/fences',
        ids.map((id) => circle({ id })),
      );
    await ann.put('/v1/vehicles/delete-ann%2Fvan', {});
    await ann.post('/v1/positions', { vehicleId: 'delete-ann/van', ...CENTER });
    for (const [query, body, status] of [
      ['', undefined, 400],
      ['?q=', {}, 400],
      ['?q=', { count: 2 }, 409],
      ['?name=old', { count: 4 }, 400],
      [`?near=${at(CENTER)}`, { count: 4 }, 400],
      ['?owner=delete-bob', { count: 4 }, 403],
    ])
      expect((await ann.request('POST', `/v1/fences/delete${query}`, body)).status, query).toBe(status);
    expect(await ann.post('/v1/fences/delete', { ids: [] })).toEqual({ deleted: 0, missing: [] });
    expect(await server.post('/v1/fences/delete', { ids })).toEqual({ deleted: 0, missing: ids });
    expect(await fenceIds(ann)).toEqual(ids);

    expect(await ann.post('/v1/fences/delete?q=old', { count: 2 })).toEqual({ deleted: 2, missing: [] });
    expect(await ann.post('/v1/fences/delete', { ids: ['x', 'z'] })).toEqual({ deleted: 1, missing: ['z'] });
    expect([await fenceIds(ann), await fenceIds(bob)]).toEqual([['y'], ids]);
    await server.settle();
    expect((await ann.all('/v1/alerts?type=exit')).map(({ reason }) => reason)).toEqual(
      Array(3).fill('deleted'),
    );
  });

  test('an owner adds only unused ids under their own prefix', async () => {
    const [ann] = [await ownerKey('add'), await ownerKey('add/north')];
    await server.put('/v1/vehicles/add%2Fheld', { name: "An admin's" });
    await server.put('/v1/vehicles/add%2Fsold', { owner: 'other' });
    await server.post('/v1/positions', { vehicleId: 'add/seen', ...CENTER });
    for (const vehicleId of ['van', 'add/', 'added/1', 'add/north/1', 'add/held', 'add/sold', 'add/seen']) {
      const { status, body } = await ann.request('POST', '/v1/vehicles', [
        { vehicleId: 'add/1' },
        { vehicleId },
      ]);
      expect([status, body.detail], vehicleId).toEqual([404, expect.stringContaining('starts with "add/"')]);
    }
    expect((await ann.request('PUT', '/v1/vehicles/add%2F1', { owner: 'other' })).status).toBe(403);
    expect(await vehicleIds(ann)).toEqual([]);
    expect(await ann.put('/v1/vehicles/add%2F1', { name: 'Van' })).toMatchObject({
      owner: 'add',
      name: 'Van',
    });
    expect(await ann.post('/v1/positions', { vehicleId: 'add/1', ...CENTER })).toMatchObject({ accepted: 1 });
  });

  test('a retired vehicle leaves fences, live search and dispatch, and keeps its history', async () => {
    const [ann, bob] = [await ownerKey('retire'), await ownerKey('retire-rival')];
    const [old, other] = ['retire/old', 'retire/other'];
    const path = `/v1/vehicles/${encodeURIComponent(old)}`;
    const far = place(50_000);
    await ann.post('/v1/vehicles', [{ vehicleId: old }, { vehicleId: other }]);
    await ann.post('/v1/fences', circleAt(far, { id: 'yard', silentSeconds: 3 }));
    await ann.post('/v1/positions', { vehicleId: old, ...far, available: true });
    expect((await bob.request('PUT', path, { retired: true })).status).toBe(404);
    await ann.put(path, { retired: true });
    await ann.post('/v1/positions', [
      { vehicleId: old, ...far, available: true },
      { vehicleId: other, ...place(50_500), available: true },
    ]);
    await eventually(async () =>
      (await ann.all('/v1/alerts?type=silent')).some(({ vehicleId }) => vehicleId === other),
    );
    await server.settle();

    const alerts = async () =>
      (await ann.all(`/v1/alerts?vehicleId=${old}`)).map(({ type, reason }) => [type, reason]);
    expect(await alerts()).toEqual([
      ['enter', undefined],
      ['exit', 'retired'],
    ]);
    expect(await ann.get(path)).toMatchObject({ retired: true, visits: [] });
    expect(await ann.all(`/v1/positions?vehicleId=${old}`)).toHaveLength(2);
    for (const client of [ann, server]) {
      for (const query of ['q=retire/', `near=${at(far)}&radiusMeters=900`])
        expect(await vehicleIds(client, query)).toEqual([other]);
      expect(await vehicleIds(client)).not.toContain(old);
      expect(await vehicleIds(client, 'retired=true')).toEqual([old]);
      expect((await client.get('/v1/map/vehicles?bbox=-98,30,-97,31')).items.flat()).not.toContain(old);
    }
    await ann.post('/v1/orders', { orderId: 'o', ...far });
    expect(await eventually(async () => (await ann.get('/v1/orders/o')).vehicleId)).toBe(other);

    await ann.put(path, { retired: false });
    await server.settle();
    expect(await vehicleIds(ann)).toEqual([old, other]);
    expect((await ann.get(path)).visits).toHaveLength(1);
  });

  test('a fence, a tag or a new vehicle that makes too many pairs is refused', async () => {
    const [ann, bob] = [await ownerKey('pairs'), await ownerKey('pairs-rival')];
    const vans = (from, count, tags) =>
      Array.from({ length: count }, (_, n) => ({ vehicleId: `pairs/${from + n}`, tags }));
    const keepIn = (count, fields = {}) =>
      Array.from({ length: count }, (_, id) => circle({ id, rule: 'keep-in', ...fields }));
    const refusal = async (client, path, body) => {
      const answer = await client.request('POST', path, body);
      expect(answer.status).toBe(413);
      return answer.body.detail;
    };
    expect(await refusal(ann, '/v1/fences', keepIn(3000))).toMatch(
      /under 3000 keep-in.*limit is 1000.*watch/,
    );
    await ann.post('/v1/vehicles', [...vans(0, 1000, ['van']), ...vans(1000, 1, [])]);
    const named = vans(0, 1000).map(({ vehicleId }) => vehicleId);
    for (const scope of [{}, { tags: ['van'] }, { vehicles: named }])
      expect(await refusal(ann, '/v1/fences', keepIn(121, scope))).toMatch(/121\d{3} pairs/);
    const full = keepIn(120, { tags: ['van'], vehicles: named.slice(0, 10) });
    await ann.post('/v1/fences', full);
    await ann.post('/v1/fences', full);

    await refusal(ann, '/v1/fences', { everywhere: true, speedLimitKmh: 90 });
    await refusal(server, '/v1/fences', { everywhere: true, speedLimitKmh: 90 });
    await refusal(ann, '/v1/vehicles', vans(1000, 1, ['van']));
    await refusal(ann, '/v1/vehicles', vans(2000, 1, ['van']));
    await bob.post('/v1/fences', keepIn(120));
    await ann.put('/v1/vehicles/pairs%2F500', { retired: true });
    await ann.post('/v1/vehicles', vans(2000, 1, ['van']));

    const moving = Array.from({ length: 1001 }, (_, id) => ({
      id,
      around: { tags: ['x'] },
      radiusMeters: 9,
    }));
    expect(await refusal(bob, '/v1/fences', moving)).toMatch(/1001 fences with around/);
  });

  test('fences that overlap past the limit are passed over and reported, and crowd out nobody else', async () => {
    const ann = await ownerKey('heap');
    const spot = place(100_000);
    await ann.put('/v1/vehicles/heap%2Fvan', {});
    await ann.post(
      '/v1/fences',
      Array.from({ length: 1100 }, (_, id) => circleAt(spot, { id })),
    );
    await ann.post('/v1/positions', { vehicleId: 'heap/van', ...spot });
    await server.post('/v1/fences', circleAt(spot, { id: 'city' }));
    await server.restart();
    await server.settle();
    const entered = (await ann.all('/v1/alerts?type=enter')).map(({ fenceId }) => fenceId);
    expect([entered.length, entered.includes('city')]).toEqual([1001, true]);
    expect((await ann.all('/v1/rejected'))[0]).toMatchObject({
      vehicleId: 'heap/van',
      reason: expect.stringMatching(/was not checked against the fence .* 1000 fences at once/),
    });
  });
}
