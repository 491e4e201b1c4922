import { execSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Client } from './client.ts';
import { ADMIN_KEY, eventually, FENCELINE, runCommand, startServer } from './harness.ts';
import { circle } from './scenario.ts';
import { findProgram } from './servers/programs.ts';

async function startDemo(args: string[], environment = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'fenceline-temporary-'));
  const child = spawn(process.execPath, [FENCELINE, 'demo', '--port', '0', ...args], {
    env: { ...process.env, TMPDIR: folder, FORCE_COLOR: '0', ...environment },
  });
  onTestFinished(() => {
    child.kill('SIGKILL');
    rmSync(folder, { recursive: true, force: true });
  });
  const printed = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].on('data', (text) => (printed[name] += text));
  const [, url, key] = await eventually(() => /(http:\S+)\/#key=(\S+)/.exec(printed.stdout));
  return { child, folder, printed, client: new Client(url, decodeURIComponent(key)) };
}

describe('fenceline demo', () => {
  test('has a past, prints live alerts, dispatches orders, and leaves nothing behind', async () => {
    const { child, folder, printed, client } = await startDemo(['--vehicles', '30']);
    await eventually(() =>
      /breach +Car 1 breached Home tether: \d+ m away, limit 350 m/.test(printed.stdout),
    );
    await eventually(async () => (await client.get('/v1/orders?status=assigned')).items.length > 0);
    expect(await client.settle()).toMatchObject({ vehicles: 30, rejected: 0, late: 0 });
    await eventually(() => /alarm +Van 1 raised an alarm in Van fleet: sos/.test(printed.stdout));
    const alerts = await client.all('/v1/alerts');
    const types = [...new Set(alerts.map(({ type }) => type))].sort();
    expect(types.join(' ')).toBe('alarm breach clear dwell enter exit idle moving speeding');
    expect(alerts.map(({ fenceId }) => fenceId)).toEqual(
      expect.arrayContaining(['sim-battery', 'sim-bunching']),
    );
    expect((await client.get('/v1/reports/time-on-site')).items.length).toBeGreaterThan(20);

    expect(readdirSync(folder)).toHaveLength(1);
    child.kill('SIGINT');
    expect(await once(child, 'close')).toEqual([0, null]);
    expect(readdirSync(folder)).toEqual([]);
    expect(printed.stderr).toBe('');
  });

  test.skipIf(!findProgram('curl'))('prints a curl line that works, whatever the key', async () => {
    const { printed, client } = await startDemo(['--vehicles', '10'], { FENCELINE_ADMIN_KEY: "it's-$mine" });
    expect(client.key).toBe("it's-$mine");
    execSync(`${/curl .*\n.*/.exec(printed.stdout)[0]} --fail --silent --noproxy '*'`);
    expect(await client.get('/v1/fences/tether:sim-bus-1')).toMatchObject({ radiusMeters: 50 });
  });
});

describe('fenceline simulate', () => {
  test("sends a past stretch, drives on, and leaves a user's own data alone", async () => {
    const server = await startServer();
    onTestFinished(() => server.remove());
    const depot = await server.post('/v1/fences', circle({ id: 'depot', vehicles: ['van-1'] }));
    await server.put('/v1/vehicles/van-1', { name: 'Ours' });
    const environment = { FENCELINE_URL: server.url, FENCELINE_KEY: ADMIN_KEY };

    const past = await runCommand(
      ['simulate', '--vehicles', '20', '--past', '1h', '--interval', '30s'],
      environment,
    );
    expect(past).toMatchObject({ code: 0, stderr: expect.stringContaining('Sent 2,400 positions') });
    expect(await server.settle()).toMatchObject({ positions: 2400, rejected: 0, late: 0, fences: 15 });

    const live = await runCommand(
      ['simulate', '--vehicles', '20', '--duration', '2', '--interval', '1'],
      environment,
    );
    expect(live).toMatchObject({ code: 0, stderr: expect.stringContaining('Sent 40 positions') });
    expect(await server.get('/v1/fences/depot')).toEqual(depot);
    expect(await server.get('/v1/vehicles/van-1')).toMatchObject({ name: 'Ours' });
    expect(await server.get('/v1/vehicles/sim-van-1')).toMatchObject({ name: 'Van 1', tags: ['sim-van'] });
  });

  test.each([
    [['--vehicles', '0'], 'a whole number from 1'],
    [['--past', 'yesterday'], 'a time such as 30s'],
    [[], 'Give a key'],
  ])('refuses %j', async (args, message) => {
    expect(await runCommand(['simulate', ...args])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(message),
    });
  });
});
