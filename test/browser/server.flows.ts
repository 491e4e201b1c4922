import { expect, it, onTestFinished } from 'vitest';
import { eventually, startServer } from '../harness.ts';
import { startHttpReceiver } from '../receivers/http-receiver.ts';
import { circleAt, HOME, POLL, row, see } from './browser.ts';

/** Flows that need a server of their own. */
export function serverFlows(openMap, deploy) {
  it('says what to do when it is empty or cut off, and misses no alert meanwhile', async () => {
    const server = await startServer(deploy());
    onTestFinished(() => server.remove());
    const page = await openMap(server);
    await see(page, 'A vehicle appears with its first position');
    await server.post('/v1/fences', { name: 'Yard', ...circleAt(HOME, 100) });
    await server.post('/v1/positions', { vehicleId: 'van', ...HOME });
    await row(page, 'First seen in Yard').waitFor();
    await expect.poll(() => page.locator('.maplibregl-ctrl-scale').textContent(), POLL).toMatch(/\d\sm$/);

    await server.stop();
    await see(page, 'Reconnecting');
    await page.context().setOffline(true);
    await server.start();
    await server.post('/v1/positions', { vehicleId: 'van', ...HOME, latitude: 49 });
    await server.settle();
    await page.context().setOffline(false);
    await row(page, 'Left Yard').waitFor();
    await see(page, 'Live');
    expect(await page.getByRole('list', { name: 'Alerts' }).getByRole('listitem').count()).toBe(2);
  });

  it('loads a style and its tiles from another origin, without giving it the key', async () => {
    const headers = { 'access-control-allow-origin': '*' };
    const tiles = await startHttpReceiver(({ path }) => {
      if (path !== '/style.json') return { status: 204, headers };
      const streets = {
        type: 'vector',
        tiles: [`${tiles.url}/{z}/{x}/{y}.pbf`],
        attribution: 'Streets of Nowhere',
      };
      const layers = [{ id: 'roads', type: 'line', source: 'streets', 'source-layer': 'roads' }];
      return { status: 200, headers, body: JSON.stringify({ version: 8, sources: { streets }, layers }) };
    });
    const server = await startServer({ ...deploy(), FENCELINE_MAP_STYLE_URL: `${tiles.url}/style.json` });
    onTestFinished(async () => void (await Promise.all([server.remove(), tiles.stop()])));
    const page = await openMap(server, { mayCall: tiles.url });
    await eventually(() => tiles.requests.some(({ path }) => path.endsWith('.pbf')));
    await see(page, 'Streets of Nowhere');
    expect(JSON.stringify(tiles.requests)).not.toContain(server.key);

    await tiles.stop();
    await page.reload();
    await see(page, 'The street map did not load.');
    await see(page, 'Natural Earth');
  });
}
