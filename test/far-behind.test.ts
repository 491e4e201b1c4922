import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readSettings } from '../pipeline/app/read-settings.ts';
import { startServer } from '../pipeline/app/start-server.ts';
import { TOPOLOGIES } from '../topologies/all.ts';
import { Client } from './client.ts';
import { ADMIN_KEY } from './harness.ts';
import { circle, place } from './scenario.ts';

test('a worker that is 9,000 edits, an hour and a restart behind judges a drive by the fences of its time', async () => {
  const data = mkdtempSync(join(tmpdir(), 'fenceline-behind-'));
  onTestFinished(() => {
    vi.useRealTimers();
    rmSync(data, { recursive: true, force: true });
  });
  async function live(topologies, use) {
    const settings = readSettings({ data, adminKey: ADMIN_KEY, port: '0', logLevel: 'error' });
    const server = await startServer(settings, topologies);
    await use(new Client(server.url, ADMIN_KEY)).finally(server.stop);
  }
  const drive = (api, meters) => api.post('/v1/positions', { vehicleId: 'car', ...place(meters) });
  const others = (radiusMeters) =>
    Array.from({ length: 9000 }, (_, id) => circle({ id: `other-${id}`, vehicles: ['other'], radiusMeters }));

  await live(TOPOLOGIES, async (api) => {
    await api.post('/v1/fences', others(100));
    await drive(api, 90);
    await api.settle();
  });
  await live(
    TOPOLOGIES.filter(({ name }) => name !== 'geofence'),
    async (api) => {
      for (const meters of [60, 0]) await drive(api, meters);
      await api.post('/v1/fences', [
        circle({ id: 'home', rule: 'keep-in', vehicles: ['car'], radiusMeters: 20, marginMeters: 0 }),
        ...others(200),
      ]);
    },
  );
  vi.setSystemTime(Date.now() + 3_600_000);
  await live(TOPOLOGIES, async (api) => {
    await api.settle();
    expect(await api.all('/v1/alerts')).toEqual([]);
    await drive(api, 30);
    await api.settle();
    expect(await api.all('/v1/alerts')).toMatchObject([{ type: 'breach', fenceId: 'home' }]);
  });
}, 180_000);
