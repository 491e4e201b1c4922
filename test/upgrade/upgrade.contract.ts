import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { PATIENCE } from '../contract/log-fixture.ts';
import { type Deploy, FENCELINE, prepareServer } from '../harness.ts';
import { startWebhookReceiver } from '../receivers/webhook.ts';
import { CENTER, circle, place } from '../scenario.ts';
import { releasedProgram } from './release.ts';

const PARKED = 10_000;
const LISTS = ['vehicles', 'positions', 'alerts', 'visits', 'fences', 'rejected', 'orders', 'keys'];

/**
 * The release stores some of everything, is killed with work left in its log, and today's code takes over.
 * `untilUpgrading` resolves when a starting process has begun to change the stored data. `disturb` is called once the
 * upgrade is done, and must lose nothing either.
 */
export function upgradeContract(
  deploy: Deploy,
  untilUpgrading: (server) => Promise<void>,
  disturb?: (server) => Promise<void>,
) {
  test('what the release stored opens whole and goes on, though the upgrade is killed', {
    timeout: 400_000,
  }, async () => {
    const hooks = await startWebhookReceiver();
    onTestFinished(() => hooks.stop());
    hooks.answer = () => ({ status: 503 });
    const server = await prepareServer({ ...deploy(), ...hooks.variables });
    onTestFinished(() => server.remove());
    server.program = releasedProgram();
    await server.start();

    const startMs = Date.now() - 600_000;
    const fix = (vehicleId, seconds, meters, rest = {}) => ({
      vehicleId,
      timestamp: startMs + seconds * 1000,
      ...place(meters),
      ...rest,
    });
    await server.put('/v1/vehicles/van', { owner: 'acme', name: 'Blue van', tags: ['night'] });
    const viewer = await server.withKey({ role: 'viewer', owner: 'acme' });
    await server.post('/v1/fences', [
      circle({
        id: 'yard',
        vehicles: ['van'],
        dwellSeconds: 3600,
        speedLimitKmh: 50,
        notify: [{ webhook: `${hooks.url}/yard` }],
      }),
      circle({ id: 'home', rule: 'keep-in', vehicles: ['car'], confirmSeconds: 30 }),
      circle({ id: 'quiet', rule: 'keep-in', vehicles: ['boat'], silentSeconds: 20 }),
      circle({ id: 'lot', radiusMeters: 100 }),
    ]);
    await server.post('/v1/positions', [
      fix('van', 0, 5000, { attributes: { driver: 'Ann', fuel: 50 } }),
      fix('van', 10, 500, { speed: 80, heading: 270.5, accuracy: 5 }),
      fix('car', 0, 500),
      fix('car', 10, 5000),
      { vehicleId: 'courier', ...place(9000), attributes: { available: true } },
      { vehicleId: 'sled', latitude: 89, longitude: 0 },
      { vehicleId: 'bad', latitude: 95, longitude: 0 },
      ...Array.from({ length: PARKED }, (_, index) => fix(`parked-${index}`, 0, index % 100 ? 20_000 : 0)),
    ]);
    await server.post('/v1/positions', fix('van', 5, 4000));
    await server.settle();
    await server.post('/v1/orders', [
      { orderId: 'held', ...place(9000) },
      { orderId: 'waiting', ...place(9000) },
    ]);
    await vi.waitFor(
      async () => expect(await server.all('/v1/orders?status=searching')).toHaveLength(1),
      PATIENCE,
    );
    await vi.waitFor(() => expect(hooks.requests.length).toBeGreaterThan(0), PATIENCE);
    await server.settle();
    const before = Object.fromEntries(
      await Promise.all(LISTS.map(async (list) => [list, await server.all(`/v1/${list}`)])),
    );

    // One process saves its history and attributes only now and then. A cluster is given the same lag by its roles.
    const restartWith = async (roles) => {
      if (!server.environment.FENCELINE_KAFKA_BROKERS) return;
      server.environment.FENCELINE_ROLES = roles;
      await server.restart();
    };
    await restartWith('api,ingest,geofence');
    await server.post('/v1/positions', [
      fix('tram', 0, 20_000, { heading: 45, attributes: { line: 7 } }),
      fix('boat', 0, 500),
    ]);
    await vi.waitFor(async () => expect((await server.get('/v1/status')).stages.geofence).toBe(0), PATIENCE);
    await restartWith('api');
    await server.post('/v1/positions', fix('last', 0, 0));
    await server.kill();

    delete server.environment.FENCELINE_ROLES;
    const doomed = spawn(process.execPath, [FENCELINE, 'serve'], {
      env: { ...process.env, ...server.environment },
      stdio: 'ignore',
    });
    await untilUpgrading(server).finally(() => doomed.kill('SIGKILL'));
    await once(doomed, 'exit');
    hooks.answer = () => ({ status: 204 });
    server.program = FENCELINE;
    await server.start();
    await server.settle();
    await disturb?.(server);

    const isNew = ({ vehicleId }) => ['tram', 'boat', 'last'].includes(vehicleId);
    for (const list of LISTS) {
      expect(before[list].length, list).toBeGreaterThan(0);
      expect(
        (await server.all(`/v1/${list}`)).filter((item) => !isNew(item)),
        list,
      ).toMatchObject(before[list]);
    }
    expect(await viewer.all('/v1/vehicles')).toMatchObject([
      { name: 'Blue van', heading: 270.5, attributes: { driver: 'Ann', fuel: 50 } },
    ]);
    expect(await server.get('/v1/vehicles/tram')).toMatchObject({ heading: 45, attributes: { line: 7 } });
    expect(
      await server.all(`/v1/vehicles?near=${CENTER.latitude},${CENTER.longitude}&radiusMeters=1`),
    ).toHaveLength(PARKED / 100 + 1);
    expect(await server.all('/v1/alerts?vehicleId=last')).toMatchObject([{ type: 'enter', fenceId: 'lot' }]);

    await server.post('/v1/positions', [
      fix('van', 20, 500, { speed: 80 }),
      fix('van', 30, 5000),
      fix('car', 60, 5000),
      fix('parked-0', 60, 5000),
    ]);
    await server.post('/v1/orders/held/cancel');
    const typesOf = async (vehicleId) =>
      (await server.all(`/v1/alerts?vehicleId=${vehicleId}`)).map(({ type }) => type);
    await vi.waitFor(
      async () => {
        // The episode of speeding went on, the breach had been waiting for confirmation, and the timer was running.
        expect(await Promise.all(['van', 'car', 'boat', 'parked-0'].map(typesOf))).toEqual([
          ['enter', 'speeding', 'exit'],
          ['breach'],
          ['silent'],
          ['enter', 'exit'],
        ]);
        expect((await server.all('/v1/deliveries')).map(({ status }) => status)).toEqual(
          Array(3).fill('delivered'),
        );
        expect(await server.get('/v1/orders/waiting')).toMatchObject({ vehicleId: 'courier' });
      },
      { timeout: 120_000, interval: 200 },
    );
    await server.settle();
    expect(await server.all('/v1/visits?vehicleId=van')).toMatchObject([{ durationSeconds: 20 }]);
  });
}
