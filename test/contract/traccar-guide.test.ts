import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { FENCELINE, runCommand, startServer } from '../harness.ts';
import { startHttpReceiver } from '../receivers/http-receiver.ts';

const ROOT = join(import.meta.dirname, '../..');
const GUIDE = readFileSync(join(ROOT, 'docs/traccar.md'), 'utf8');
const [MOVE, MAKE_KEY, CHECK] = [...GUIDE.matchAll(/```sh\n(.*?)```/gs)].map(([, script]) => script);
const entry = (key) => GUIDE.split(`<entry key='${key}'>`)[1].split('<')[0];

// The fields are those of Device, Group, Geofence and Position in Traccar's source.
const device = (id, uniqueId, name, groupId) => ({
  ...{ id, attributes: {}, groupId, calendarId: 0, name, uniqueId, status: 'online', lastUpdate: null },
  ...{ positionId: 0, phone: '+15125550100', model: null, contact: null, category: null, disabled: false },
});
const geofence = (id, name, area, attributes = {}) => ({
  id,
  attributes,
  calendarId: 0,
  name,
  description: null,
  area,
});
const LISTS = {
  devices: [device(1, '012345678901234', 'Van', 0), device(2, '2002', 'Truck', 6), device(3, '1', 'Car', 0)],
  groups: [
    { id: 5, attributes: {}, groupId: 0, name: 'Fleet, all' },
    { id: 6, attributes: {}, groupId: 5, name: 'North' },
  ],
  geofences: [
    geofence(1, 'Depot', 'CIRCLE (47.1 9.2, 150)', { speedLimit: 10 }),
    geofence(2, 'Yard', 'POLYGON ((47.09 9.19, 47.09 9.21, 47.11 9.21, 47.11 9.19, 47.09 9.19))'),
    geofence(3, 'Road', 'LINESTRING (47.1 9.1, 47.1 9.3)'),
    geofence(4, 'Unused', 'CIRCLE (47.1 9.2, 500)'),
  ],
};
const LINKS = { 'deviceId=1': [1, 3], 'groupId=5': [2] };

function answerAsTraccar({ path, headers }) {
  if (headers.authorization !== 'Bearer token') return { status: 401 };
  const [, kind, link] = /^\/api\/(\w+)\?all=true(?:&(.+))?$/.exec(path);
  const items = LISTS[kind].filter(({ id }) => !link || LINKS[link]?.includes(id));
  return { status: 200, body: JSON.stringify(items) };
}

test.skipIf(process.platform === 'win32')(
  "the Traccar guide's steps give each device its fences' alerts",
  async () => {
    const server = await startServer();
    onTestFinished(() => server.remove());
    const traccar = await startHttpReceiver(answerAsTraccar);
    onTestFinished(traccar.stop);
    const cwd = mkdtempSync(join(tmpdir(), 'fenceline-traccar-'));
    onTestFinished(() => rmSync(cwd, { recursive: true }));
    const client = { FENCELINE_URL: server.url, FENCELINE_KEY: server.key, FENCELINE_HOME: ROOT };
    const env = { ...process.env, ...client, TRACCAR_URL: traccar.url, TRACCAR_TOKEN: 'token' };
    const prelude = `fenceline() { node "${FENCELINE}" "$@"; }\n`;
    const run = (script) => promisify(execFile)('bash', ['-ec', prelude + script], { cwd, env });

    await expect(run(`TRACCAR_TOKEN=wrong ${MOVE}`)).rejects.toThrow(/Traccar answered 401/);
    expect((await run(MOVE)).stderr).toContain('Left out "Unused"');
    expect((await run(MOVE)).stderr).toContain('3 unchanged');
    expect(await server.get('/v1/vehicles/2002')).toMatchObject({ name: 'Truck' });

    const key = (await run(MAKE_KEY)).stdout.trim();
    const url = entry('forward.url').replace('https://HOST', server.url);
    const headers = [
      entry('forward.header').replace('KEY', key).split(': '),
      ['content-type', 'application/json'],
    ];
    for (const [latitude, minute] of [
      [47.2, 0],
      [47.1, 20],
      [47.1001, 21],
    ]) {
      for (const sender of LISTS.devices) {
        const fixTime = `2026-06-01T08:${String(minute).padStart(2, '0')}:00.000+00:00`;
        const position = {
          ...{ id: 0, attributes: { ignition: true }, deviceId: sender.id, protocol: 'gt06', valid: true },
          ...{ serverTime: fixTime, deviceTime: fixTime, fixTime, latitude, longitude: 9.2, altitude: 0 },
          ...{ speed: 20, course: 180, address: null, accuracy: 0, network: null, geofenceIds: null },
        };
        const body = JSON.stringify({ position, device: sender });
        expect((await fetch(url, { method: 'POST', headers, body })).status).toBe(200);
      }
    }
    await server.settle();
    const alerts = await server.all('/v1/alerts');
    expect(alerts.map(({ vehicleId, type, fenceId }) => `${vehicleId} ${type} ${fenceId}`).sort()).toEqual([
      '012345678901234 enter traccar-1',
      '012345678901234 enter traccar-3',
      '012345678901234 speeding traccar-1',
      '2002 enter traccar-2',
    ]);
    expect((await run(CHECK)).stdout).toMatch(/positions\D+9.*"items":\[\]/is);
  },
);

test("a list of Traccar's devices is imported by uniqueId", async () => {
  const { stdout } = await runCommand(['import', '-', '--dry-run'], {}, JSON.stringify(LISTS.devices));
  expect(JSON.parse(stdout.split('\n')[0])).toEqual({ vehicleId: '012345678901234', name: 'Van' });
});
