import { existsSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { bruteForce, linesOf, wander } from '../around-rig.ts';
import { type Deploy, eventually, startServer } from '../harness.ts';
import { startWebhookReceiver } from '../receivers/webhook.ts';
import { CENTER, place } from '../scenario.ts';
import { seededRandom } from '../seeded-random.ts';

/** Real tracks, which are not ours to ship. */
const AUSTIN_DAY = new URL('../../../shared/data/austin/capmetro_2017-03-21.csv.gz', import.meta.url);

export function aroundContract(deploy: Deploy) {
  let server;
  let hooks;
  beforeAll(async () => {
    hooks = await startWebhookReceiver();
    server = await startServer({
      ...deploy(),
      FENCELINE_WEBHOOK_ALLOW: hooks.variables.FENCELINE_WEBHOOK_ALLOW,
    });
  });
  afterAll(() => Promise.all([server?.remove(), hooks?.stop()]));

  async function report(metersById) {
    const timestamp = new Date().toISOString();
    await server.post(
      '/v1/positions',
      Object.entries(metersById).map(([vehicleId, meters]) => ({ vehicleId, timestamp, ...place(meters) })),
    );
    return server.settle();
  }

  /** Sends the fixes in time order, and kills the server twice on the way if asked to. */
  async function expectBruteForce(id, fixes, kills) {
    const vehicles = [...new Set(fixes.map(({ vehicleId }) => vehicleId))];
    const fence = { id, around: { vehicles }, vehicles, radiusMeters: 100, marginMeters: 0 };
    await server.post('/v1/fences', fence);
    const requests = inRequests(fixes);
    for (const [number, part] of requests.entries()) {
      const positions = part.map(({ timeMs, ...rest }) => ({ ...rest, timestamp: timeMs }));
      const sent = eventually(() => server.post('/v1/positions', positions).then(() => true));
      // At the first kill all positions are still waiting. Before the second, pairs have opened.
      if (kills && number === 6) await sent.then(() => server.settle());
      if (kills && (number === 3 || number === 7)) await server.restart('SIGKILL');
      await sent;
    }
    const status = await server.settle();
    const alerts = await server.all(`/v1/alerts?fenceId=${id}`);
    expect(linesOf(alerts)).toEqual(bruteForce(fixes, fence));
    expect(await server.all(`/v1/visits?fenceId=${id}`)).toHaveLength(
      alerts.filter(({ type }) => type === 'enter').length,
    );
    expect(status.crowdedFences).toBeUndefined();
    return alerts.length;
  }

  test('a trailer that leaves its truck is stored, streamed and sent, and erasing the truck takes all that back', async () => {
    const notify = [{ webhook: hooks.url }];
    const stream = await server.stream('/v1/alerts/stream');
    await server.post('/v1/fences', {
      id: 'yard',
      geometry: { type: 'Point', coordinates: [CENTER.longitude, CENTER.latitude] },
      radiusMeters: 50,
      vehicles: ['trailer'],
    });
    await report({ truck: 0, trailer: 10, tractor: 0 });
    await server.post('/v1/fences', {
      id: 'tow',
      around: { vehicles: ['truck', 'tractor'] },
      vehicles: ['trailer'],
      rule: 'keep-in',
      radiusMeters: 200,
      notify,
    });
    hooks.answer = () => ({ status: 503 });
    await report({ trailer: 900 });
    const breach = { type: 'breach', vehicleId: 'trailer', center: place(0), distanceMeters: 900 };
    const pairs = (items) => items.flatMap((item) => (item.alert ?? item).aroundVehicleId ?? []).sort();
    expect(await server.all('/v1/alerts?fenceId=tow')).toMatchObject([breach, breach]);
    expect(pairs(await server.all('/v1/visits?open=true'))).toEqual(['tractor', 'truck']);
    expect(await server.all('/v1/deliveries')).toHaveLength(2);
    await eventually(
      () => pairs(stream.events.map(({ data }) => data)).length === 2 && hooks.requests.length >= 2,
    );
    stream.close();

    await server.delete('/v1/vehicles/truck');
    for (const list of ['alerts', 'visits'])
      expect(pairs(await server.all(`/v1/${list}`))).toEqual(['tractor']);
    expect(await server.all('/v1/alerts?fenceId=yard')).toHaveLength(2);
    await server.settle();
    expect(await server.all('/v1/deliveries')).toHaveLength(1);
    const resumed = await server.stream('/v1/alerts/stream', stream.events[0].id);
    await report({ trailer: 0 });
    await eventually(() => resumed.events.some(({ data }) => data.type === 'clear'));
    resumed.close();
    expect(pairs(resumed.events.map(({ data }) => data))).toEqual(['tractor', 'tractor']);

    await server.delete('/v1/fences/tow');
    await server.delete('/v1/vehicles/trailer');
    expect(await server.all('/v1/alerts')).toEqual([]);
    await server.settle();
    expect(await server.all('/v1/deliveries')).toEqual([]);
  });

  test("an owner's fence pairs only their vehicles, and only they are told that it is crowded", async () => {
    const [ann, bob] = await Promise.all(
      ['ann', 'bob'].map((owner) => server.withKey({ role: 'owner', owner })),
    );
    const ids = Array.from({ length: 52 }, (_, number) => `ann-${number}`);
    for (const id of [...ids, 'bob-0'])
      await server.put(`/v1/vehicles/${id}`, { owner: id.slice(0, 3), tags: ['bus'] });
    await ann.post('/v1/fences', { id: 'bunching', around: { tags: ['bus'] }, radiusMeters: 100 });
    await report({ 'ann-0': 0, 'ann-1': 30, 'bob-0': 10, stray: 20 });
    expect(await server.all('/v1/alerts?fenceId=bunching')).toMatchObject([
      { vehicleId: 'ann-0', aroundVehicleId: 'ann-1', owner: 'ann' },
    ]);
    await report(Object.fromEntries(ids.map((id) => [id, 0])));
    expect((await ann.get('/v1/status')).crowdedFences).toMatchObject([
      { fenceId: 'bunching', maxPairs: 50 },
    ]);
    expect((await bob.get('/v1/status')).crowdedFences).toBeUndefined();
    await ann.delete('/v1/fences/bunching');
    await server.settle();
    expect(await server.all('/v1/visits?fenceId=bunching&open=true')).toEqual([]);
  });

  test('an upload equals brute force, through two kills', { timeout: 240_000 }, async () => {
    const fixes = wander(seededRandom(17), CENTER, 30, 1200);
    expect(await expectBruteForce('wander', fixes, true)).toBeGreaterThan(1000);
  });

  test.skipIf(!existsSync(AUSTIN_DAY))(
    "a day of Austin's buses equals brute force",
    { timeout: 240_000 },
    async () => {
      const rows = gunzipSync(readFileSync(AUSTIN_DAY)).toString().trim().split(/\r?\n/).slice(1);
      const fixes = [...new Set(rows)]
        .map((row) => row.split(','))
        .map(([vehicleId, time, , , , latitude, longitude]) => ({
          vehicleId,
          timeMs: Date.parse(time),
          latitude: Number(latitude),
          longitude: Number(longitude),
        }))
        .filter(({ latitude }) => latitude !== 0)
        .sort((a, b) => a.timeMs - b.timeMs);
      const count = await expectBruteForce('austin', fixes, false);
      expect(count).toBe(12_831);
    },
  );
}

/** No two requests share a moment, since a pause between them would then split it. */
function inRequests(fixes) {
  const requests = [[]];
  for (const fix of fixes) {
    const last = requests.at(-1);
    if (last.length >= 400 && last.at(-1).timeMs < fix.timeMs) requests.push([fix]);
    else last.push(fix);
  }
  return requests;
}
