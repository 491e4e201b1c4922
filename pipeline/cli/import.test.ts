import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { runCommand, startServer } from '../../test/harness.ts';

const example = (name) => fileURLToPath(new URL(`../../examples/${name}`, import.meta.url));
let server;

beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server?.remove());

const run = (args, input = '') => runCommand(args, server.environment, input);

it('imports vehicles and fences, sends positions, and raises their alerts once however often it is done', async () => {
  await run(['import', example('files/vehicles.csv')]);
  for (let round = 0; round < 2; round++) {
    expect(await run(['import', example('files/zones.kml')])).toMatchObject({ code: 0 });
    expect((await run(['send', example('files/positions.csv')])).stderr).toMatch(/^Sent 8 positions/);
  }
  expect(await server.settle()).toMatchObject({ fences: 1, positions: 8 });
  expect(await server.all('/v1/alerts')).toMatchObject([
    { type: 'breach', vehicleId: 'van-1', fenceName: 'Roadworks', speed: 38.62 },
    { type: 'clear' },
  ]);
  expect(await server.get('/v1/vehicles/van-1')).toMatchObject({
    name: 'Blue van',
    tags: ['chilled', 'night'],
    attributes: { 'Driver Note': 'done' },
  });
});

it('ties a tether with no centre at the last position', async () => {
  await server.post('/v1/positions', { vehicleId: 'parked', latitude: 1, longitude: 2 });
  await server.settle();
  await run(['import', '-', '--radius', '500'], 'vehicleId\nparked');
  expect(await server.get('/v1/fences/tether:parked')).toMatchObject({
    geometry: { coordinates: [2, 1] },
    radiusMeters: 500,
  });
});

it('does not let one file’s numbered fences overwrite another’s', async () => {
  const file = (name, latitude) => `id,name,lat,lon,radius\n1,${name},${latitude},5,100`;
  await run(['import', '-'], file('Park', 5));
  expect(await run(['import', '-'], file('Park', 6))).toMatchObject({ code: 0 });
  expect(await run(['import', '-'], file('Ward', 7))).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/--id-prefix/),
  });
  await run(['import', '-', '--id-prefix', 'ward-'], file('Ward', 7));
  expect(await server.get('/v1/fences/1')).toMatchObject({ name: 'Park', geometry: { coordinates: [5, 6] } });
  expect(await server.get('/v1/fences/ward-1')).toMatchObject({ name: 'Ward' });
});

it('shows a dry run with no server and no secret', async () => {
  const mapped = ['send', example('files/couriers.ndjson'), '--mapping', example('mappings/couriers.json')];
  const { stdout } = await runCommand([...mapped, '--dry-run']);
  expect(JSON.parse(stdout.split('\n')[1])).toMatchObject({
    vehicleId: 'c-7',
    speed: 19.8,
    attributes: { available: false },
  });
  const notify = [{ webhook: 'https://me:hush@example.com/', secret: 'hush' }];
  const tether = JSON.stringify({ vehicleId: 'a', latitude: 1, longitude: 1, distance: 5, notify });
  expect(JSON.parse((await runCommand(['import', '-', '--dry-run'], {}, tether)).stdout).notify).toEqual([
    { webhook: 'https://example.com/' },
  ]);
});

it('fails when the server refuses positions', async () => {
  const { key } = await server.withKey({ role: 'device', vehicleId: 'van-2' });
  const result = await run(['send', example('files/positions.csv'), '--key', key]);
  expect(result).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/Sent 2 positions.*refused 6 positions/s),
  });
});
