import { expect, it } from 'vitest';
import { PALETTES } from '../../pipeline/web/map/palette.ts';
import { STREETS_ORIGIN } from '../../schemas/streets.ts';
import { ownerWithVan, POLL, press, see } from './browser.ts';
import { colorOnMap } from './screenshots.ts';

const GROUNDS = { '/styles/positron': '#ffeedd', '/styles/dark': '#221100' };

/** Answers in OpenFreeMap's place, with a style of its form and empty tiles. */
async function standIn(page) {
  const host = { paths: [], failing: undefined };
  const sprite = await page.screenshot({ clip: { x: 0, y: 0, width: 1, height: 1 } });
  await page.context().route(`${STREETS_ORIGIN}/**`, (route) => {
    const path = new URL(route.request().url()).pathname;
    const headers = { 'access-control-allow-origin': '*' };
    host.paths.push(path);
    if (host.failing?.test(path)) return route.abort();
    if (path === '/planet') {
      const json = { tiles: [`${STREETS_ORIGIN}/planet/{z}/{x}/{y}.pbf`], attribution: 'Stand-in streets' };
      return route.fulfill({ headers, json });
    }
    if (path === '/sprites/ofm.json') return route.fulfill({ headers, json: {} });
    if (path === '/sprites/ofm.png')
      return route.fulfill({ headers, contentType: 'image/png', body: sprite });
    if (!GROUNDS[path]) return route.fulfill({ headers, status: 204 });
    const sources = { openmaptiles: { type: 'vector', url: `${STREETS_ORIGIN}/planet` } };
    const layers = [
      { id: 'background', type: 'background', paint: { 'background-color': GROUNDS[path] } },
      { id: 'land', type: 'line', source: 'openmaptiles', 'source-layer': 'transportation' },
    ];
    const glyphs = `${STREETS_ORIGIN}/fonts/{fontstack}/{range}.pbf`;
    return route.fulfill({
      headers,
      json: { version: 8, glyphs, sprite: `${STREETS_ORIGIN}/sprites/ofm`, sources, layers },
    });
  });
  return host;
}

export function streetFlows(server, openMap) {
  it('shows streets only once asked, in both themes, remembers the choice and says when they fail', async () => {
    const { client } = await ownerWithVan(server(), 'streets');
    const page = await openMap(client, { mayCall: STREETS_ORIGIN });
    const host = await standIn(page);
    const groundIs = (color) => expect.poll(() => colorOnMap(page, 63, 63), POLL).toBe(color);
    await page.reload();
    await see(page, 'Calls tiles.openfreemap.org');
    await groundIs(PALETTES.light.land);
    expect(host.paths).toEqual([]);

    host.failing = /styles/;
    await press(page, 'Show streets');
    await see(page, 'The streets did not load');
    host.failing = /pbf/;
    await press(page, 'Try again');
    await see(page, 'Some streets did not load');
    host.failing = undefined;
    await press(page, 'Try again');
    await groundIs(GROUNDS['/styles/positron']);
    await see(page, 'Stand-in streets');
    await expect.poll(() => host.paths, POLL).toContain('/sprites/ofm.png');

    await press(page, 'Dark theme');
    await groundIs(GROUNDS['/styles/dark']);
    await page.reload();
    await groundIs(GROUNDS['/styles/dark']);
    await press(page, 'Hide streets');
    await groundIs(PALETTES.dark.land);
    await page.reload();
    host.paths = [];
    await see(page, 'Calls tiles.openfreemap.org');
    await groundIs(PALETTES.dark.land);
    expect(host.paths).toEqual([]);
  });
}
