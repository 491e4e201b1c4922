import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { FORMAT_VERSION } from '../schemas/format.ts';
import { Client } from './client.ts';
import { eventually, runCommand, startServer } from './harness.ts';
import { circle, iso, place } from './scenario.ts';

async function start(environment = {}) {
  const server = await startServer(environment);
  onTestFinished(() => server.remove());
  return server;
}

function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'fenceline-scratch-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Each round takes every vehicle across the fence's boundary. */
const round = (number, vehicles = 200, name = 'v') =>
  Array.from({ length: vehicles }, (_, index) => ({
    vehicleId: `${name}${index}`,
    timestamp: iso(number),
    ...place(number % 2 === 0 ? 0 : 5000),
  }));

test('a second process on the same folder is refused', async () => {
  const server = await start();
  const second = await runCommand(['serve', '--port', '0'], server.environment);
  expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining('Another Fenceline is using') });
  expect((await server.settle()).problems).toEqual([]);
});

test('a folder from a newer version is refused untouched', async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'format-version'), `${FORMAT_VERSION + 1}\n`);
  const { code, stderr } = await runCommand(['serve', '--port', '0', '--data', folder]);
  expect([code, stderr]).toEqual([1, expect.stringContaining(`storage format ${FORMAT_VERSION + 1}`)]);
  expect(readdirSync(folder)).toEqual(['format-version']);
});

test('an admin key is made and shown once, and stored only as a hash', async () => {
  const server = await start({ FENCELINE_ADMIN_KEY: '' });
  await server.restart();
  const shown = [...server.output.matchAll(/Admin key .*: (\S+)/g)].map(([, key]) => key);
  expect(shown).toHaveLength(1);
  expect(await new Client(server.url, shown[0]).all('/v1/keys')).toMatchObject([{ role: 'admin' }]);
  await server.stop();
  expect(readFileSync(join(server.environment.FENCELINE_DATA, 'log.sqlite')).includes(shown[0])).toBe(false);
});

test('a backup taken under load is whole, and goes on from where it was', async () => {
  const server = await start();
  await server.post('/v1/fences', circle());
  await server.post('/v1/positions', round(0));
  await server.restart();
  const copy = join(scratchFolder(), 'copy');
  let backup;
  const backingUp = runCommand(['backup', copy], server.environment).then((outcome) => {
    backup = outcome;
  });
  let rounds = 1;
  while (!backup && rounds < 3000) await server.post('/v1/positions', round(rounds++));
  await backingUp;
  expect(backup).toMatchObject({ code: 0 });

  const restored = await start({ FENCELINE_DATA: copy });
  const { positions, alerts } = await restored.settle();
  expect([positions % 200, alerts]).toEqual([0, positions]);
  await restored.post('/v1/positions', round(positions / 200));
  expect(await restored.settle()).toMatchObject({
    positions: positions + 200,
    alerts: positions + 200,
    vehicles: 200,
  });
});

test('a crash after checkpoints loses and doubles nothing', { timeout: 180_000 }, async () => {
  const server = await start();
  await server.post('/v1/fences', circle());
  // A slow machine answers some of these with 429.
  const send = (positions) => eventually(() => server.post('/v1/positions', positions));
  for (let number = 0; number < 9; number++) await send(round(number, 40_000));
  await server.restart('SIGKILL');
  await send(round(9, 40_000));
  expect(await server.settle()).toMatchObject({
    positions: 400_000,
    alerts: 400_000,
    vehicles: 40_000,
    late: 0,
  });
  expect(await server.all('/v1/visits?open=true')).toEqual([]);
});

test('an erased vehicle leaves no trace in the files', async () => {
  const server = await start();
  await server.post('/v1/fences', circle());
  for (let number = 0; number < 3; number++) {
    await server.post('/v1/positions', [...round(number), ...round(number, 1, 'forget-me-')]);
    if (number === 1) await server.restart();
  }
  await server.put('/v1/vehicles/forget-me-0', { name: 'forget-me-too' });
  await server.delete('/v1/vehicles/forget-me-0');
  const folder = server.environment.FENCELINE_DATA;
  await eventually(() => {
    expect(
      readdirSync(folder).filter((name) => readFileSync(join(folder, name)).includes('forget-me')),
    ).toEqual([]);
    return true;
  }, 15_000);
  expect(await server.settle()).toMatchObject({ positions: 600, vehicles: 200 });
});

test('retention deletes old history, and only when it is asked for', async () => {
  const server = await start();
  await server.post('/v1/positions', [...round(0, 1), { vehicleId: 'v0', ...place(0) }]);
  await server.restart();
  expect((await server.settle()).positions).toBe(2);
  server.environment.FENCELINE_RETENTION_DAYS = '30';
  await server.restart();
  await eventually(async () => (await server.settle()).positions === 1);
});
