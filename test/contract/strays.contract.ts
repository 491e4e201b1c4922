import { afterAll, beforeAll, expect, test } from 'vitest';
import { ROLLOVER_MS } from '../../pipeline/stream/blocks/recorded-clock.ts';
import { type Deploy, eventually, startServer } from '../harness.ts';
import { circle, iso, place } from '../scenario.ts';

export function straysContract(deploy: Deploy) {
  let server;
  beforeAll(async () => {
    server = await startServer(deploy());
    await server.post('/v1/fences', circle({ rule: 'keep-in' }));
  });
  afterAll(() => server?.remove());

  const fix = (vehicleId, seconds, meters) => ({ vehicleId, timestamp: iso(seconds), ...place(meters) });
  const parked = (vehicleId, count = 3) =>
    Array.from({ length: count }, (_, step) => fix(vehicleId, 10 * step, step % 5));
  async function send(...requests) {
    for (const request of requests) await server.post('/v1/positions', request);
    return server.settle();
  }
  const list = (what, vehicleId) => server.all(`/v1/${what}?vehicleId=${vehicleId}`);

  test('a stray is stored once, is marked when it is known, and raises nothing', async () => {
    const stray = { ...fix('van', 30, 1500), attributes: { door: 'open' } };
    const { positions } = await send(parked('van'), stray);
    expect(await list('positions', 'van')).toHaveLength(4);
    await send(fix('van', 40, 0), stray);
    const stored = await list('positions', 'van');
    expect(stored.map(({ stray }) => stray)).toEqual([undefined, undefined, undefined, true, undefined]);
    expect(stored[3]).toEqual({ ...stray, stray: true });
    expect(await server.settle()).toMatchObject({ positions: positions + 1, late: 0 });
    expect(await list('alerts', 'van')).toEqual([]);
    expect(await server.get('/v1/vehicles/van')).toMatchObject(place(0));
  });

  test('a stated 0 turns the wait off, and outlasts being saved again', async () => {
    for (const setting of ['confirmSeconds', 'marginMeters']) {
      await server.post('/v1/fences', circle({ id: setting, vehicles: ['bus'], [setting]: 0 }));
      await server.put(`/v1/fences/${setting}`, {
        ...(await server.get(`/v1/fences/${setting}`)),
        name: 'Again',
      });
    }
    await send(parked('bus'), fix('bus', 30, 1500), fix('bus', 40, 0));
    expect((await list('alerts', 'bus')).map(({ type }) => type).join(' ')).toBe(
      'enter enter exit exit enter enter',
    );
  });

  test('a week rollover is mended, and the original time is kept', async () => {
    const timeMs = Date.now();
    const at = (ms, meters) => ({
      vehicleId: 'old',
      timestamp: new Date(ms).toISOString(),
      ...place(meters),
    });
    await send(at(timeMs - 200_000, 0), at(timeMs - ROLLOVER_MS, 3000));
    expect((await list('positions', 'old'))[1]).toEqual({
      ...at(timeMs, 3000),
      deviceTime: at(timeMs - ROLLOVER_MS, 0).timestamp,
    });
    expect(await list('alerts', 'old')).toMatchObject([{ type: 'breach', ...at(timeMs, 3000) }]);
    expect(await server.get('/v1/vehicles/old')).toMatchObject(at(timeMs, 3000));
  });

  test.each([
    ['one by one', (before, after) => [before, ...after]],
    ['in one request', (before, after) => [[...before, ...after]]],
  ])('a car that leaves after its clock has stepped back is in breach once: %s', async (name, requests) => {
    const vehicleId = name.replaceAll(' ', '-');
    const leaving = Array.from({ length: 30 }, (_, step) => fix(vehicleId, 5 + 10 * step, 150 * (step + 1)));
    await send(...requests(parked(vehicleId, 60), leaving));
    expect(await list('alerts', vehicleId)).toMatchObject([
      { type: 'breach', timestamp: iso(660), ...place(1050) },
    ]);
    const stored = await list('positions', vehicleId);
    expect(stored.slice(60).map(({ deviceTime }) => deviceTime)).toEqual(
      leaving.map(({ timestamp }) => timestamp),
    );
    expect(stored.filter(({ late }) => late)).toEqual([]);
  });

  test('a jump with no next position is confirmed by our clock, after a crash too', {
    timeout: 120_000,
  }, async () => {
    await send(parked('car'), fix('car', 30, 1500));
    expect(await list('alerts', 'car')).toEqual([]);
    await server.restart('SIGKILL');
    const alert = await eventually(async () => (await list('alerts', 'car'))[0], 100_000);
    expect(alert).toMatchObject({ type: 'breach', timestamp: iso(30) });
  });
}
