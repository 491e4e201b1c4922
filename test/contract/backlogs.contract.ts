import { expect, onTestFinished, test } from 'vitest';
import { type Deploy, eventually, startServer } from '../harness.ts';
import { startWebhookReceiver } from '../receivers/webhook.ts';
import { CENTER, circle, iso, place } from '../scenario.ts';
import { expectSameAsTwins, FENCES, shuffledFleet } from './backlog-tracks.ts';

export function backlogsContract(deploy: Deploy) {
  test('a breach from before its fence is sent if nothing more comes', async () => {
    const hooks = await startWebhookReceiver();
    const server = await startServer({ ...deploy(), ...hooks.variables });
    onTestFinished(() => Promise.all([server.remove(), hooks.stop()]));
    await server.post('/v1/fences', circle({ rule: 'keep-out', notify: [{ webhook: `${hooks.url}/yard` }] }));
    await server.post('/v1/positions', { vehicleId: 'van', ...CENTER, timestamp: Date.now() - 600_000 });
    await eventually(() => hooks.requests.length > 0);
    await server.settle();
    expect(hooks.bodies('/yard')).toMatchObject(await server.all('/v1/alerts'));
  });

  test('a backlog from before a reshape is judged by the former shape, after a restart too', async () => {
    const server = await startServer(deploy());
    onTestFinished(() => server.remove());
    const send = (...fixes) =>
      server.post(
        '/v1/positions',
        fixes.map(([hour, meters]) => ({ vehicleId: 'van', timestamp: iso(3600 * hour), ...place(meters) })),
      );
    await server.put('/v1/fences/f', circle());
    await send([8, 0], [16, 0]);
    await server.settle();
    await server.put('/v1/fences/f', circle({ radiusMeters: 300 }));
    await server.restart('SIGKILL');
    await send([9, 9000], [15, 700]);
    await server.settle();
    expect(await server.all('/v1/visits')).toMatchObject([
      { start: iso(8 * 3600), end: iso(9 * 3600) },
      { start: iso(15 * 3600), end: null },
    ]);
  });

  test('any split and order of uploads gives the visits of the track in order, and so does a look-back', {
    timeout: 240_000,
  }, async () => {
    const server = await startServer(deploy());
    onTestFinished(() => server.remove());
    await server.post('/v1/fences', FENCES);
    const { rounds, last } = shuffledFleet(4, { vehicles: 30, length: 50, rounds: 3 });
    for (const [round, positions] of rounds.entries()) {
      await server.post('/v1/positions', positions);
      // The first corrections have been stored, and the rest are under way.
      if (round === 1) {
        await eventually(async () =>
          (await server.get('/v1/alerts?limit=1000')).items.some(({ late }) => late),
        );
        await server.restart('SIGKILL');
      }
      await server.settle();
    }
    await server.post('/v1/positions', last);
    await server.settle();
    await expectSameAsTwins(server);
    const superseded = (await server.all('/v1/alerts?superseded=true')).filter((alert) => alert.superseded);
    const replacing = (await server.all('/v1/alerts')).filter(({ supersedes }) => supersedes);
    expect(replacing.length).toBeGreaterThan(0);
    expect(superseded.map(({ id }) => id)).toEqual(
      expect.arrayContaining(replacing.map(({ supersedes }) => supersedes)),
    );

    await server.post('/v1/fences', circle({ id: 'again', radiusMeters: 1500 }));
    await server.post('/v1/fences/again/look-back', { from: '2020-01-01' });
    await server.settle();
    const visitsTo = async (fenceId) =>
      (await server.all(`/v1/visits?fenceId=${fenceId}`))
        .map(({ vehicleId, start, end, gaps }) => [vehicleId, start, end, gaps].join())
        .sort();
    expect(await visitsTo('again')).toEqual(await visitsTo('town'));
  });
}
