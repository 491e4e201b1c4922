import { expect, onTestFinished, test } from 'vitest';
import { type Deploy, eventually, startServer } from '../harness.ts';
import { CENTER, circle, place } from '../scenario.ts';

const DAY_MS = 86_400_000;

/** What is left of a vehicle's data when it changes hands, and when the data grows old. */
export function handoverContract(deploy: Deploy) {
  test("a vehicle's next owner gets none of the last one's attributes, and the last one can erase their own", async () => {
    const server = await startServer(deploy());
    onTestFinished(() => server.remove());
    const [acme, rival, stranger] = await Promise.all(
      ['acme', 'rival', 'stranger'].map((owner) => server.withKey({ role: 'owner', owner })),
    );
    await server.put('/v1/vehicles/van', { owner: 'acme', tags: ['diesel'] });
    const named = await acme.put('/v1/vehicles/van', { name: 'Ann, 0100' });
    expect(named).toEqual({ vehicleId: 'van', owner: 'acme', name: 'Ann, 0100', tags: ['diesel'] });
    await server.put('/v1/fences/f', circle());
    await acme.post('/v1/fences', { vehicleId: 'van', ...CENTER, distance: 5000 });
    await acme.post('/v1/positions', { vehicleId: 'van', ...CENTER, attributes: { phone: '+15125550100' } });
    await server.put('/v1/vehicles/van', { owner: 'rival' });
    expect(await rival.get('/v1/vehicles/van')).toMatchObject({ ...CENTER, tags: ['diesel'] });
    expect(
      JSON.stringify([await rival.get('/v1/vehicles/van'), await rival.all('/v1/vehicles')]),
    ).not.toContain('0100');
    expect(await rival.all('/v1/vehicles?attr.phone=%2B15125550100')).toEqual([]);

    await rival.post('/v1/positions', { vehicleId: 'van', ...place(10), attributes: { fuel: 9 } });
    const tracker = await rival.withKey({ role: 'device', vehicleId: 'van' });
    await server.settle();
    expect((await stranger.request('DELETE', '/v1/vehicles/van')).status).toBe(404);
    expect(await acme.all('/v1/positions')).toHaveLength(1);
    await acme.delete('/v1/vehicles/van');
    await server.restart();
    await server.settle();
    for (const list of ['positions', 'alerts', 'visits', 'fences'])
      expect(await acme.all(`/v1/${list}`)).toEqual([]);
    expect((await acme.request('DELETE', '/v1/vehicles/van')).status).toBe(404);
    const van = await rival.get('/v1/vehicles/van');
    expect([van.attributes, van.visits.length]).toEqual([{ fuel: 9 }, 1]);
    expect(await rival.all('/v1/positions')).toHaveLength(1);

    await tracker.post('/v1/positions', place(3000));
    await server.settle();
    expect((await rival.all('/v1/alerts')).map(({ type }) => type)).toEqual(['enter', 'exit']);
  });

  test('retention ends the serving of last positions and attributes, and no visit', async () => {
    const server = await startServer(deploy());
    onTestFinished(() => server.remove());
    await server.put('/v1/fences/f', circle());
    await server.put('/v1/vehicles/parked', { name: 'Blue van' });
    const old = { timestamp: Date.now() - 3 * DAY_MS, attributes: { phone: '+15125550100' } };
    await server.post('/v1/positions', [
      { vehicleId: 'gone', ...place(5000), ...old },
      { vehicleId: 'parked', ...CENTER, ...old },
      { vehicleId: 'live', ...place(5000) },
    ]);
    await server.settle();
    server.environment.FENCELINE_RETENTION_DAYS = '2';
    await server.restart();
    await eventually(async () => (await server.request('GET', '/v1/vehicles/gone')).status === 404);
    await server.settle();
    expect(await server.all('/v1/vehicles')).toEqual([
      expect.objectContaining({ vehicleId: 'live', ...place(5000) }),
      { vehicleId: 'parked', name: 'Blue van', tags: [] },
    ]);
    expect(await server.all('/v1/vehicles?near=30.27,-97.74')).toMatchObject([{ vehicleId: 'live' }]);

    await server.post('/v1/positions', { vehicleId: 'parked', ...place(5000) });
    await server.settle();
    expect(await server.all('/v1/visits?open=true')).toEqual([]);
    expect((await server.all('/v1/alerts')).at(-1)).toMatchObject({ type: 'exit', vehicleId: 'parked' });
  });
}
