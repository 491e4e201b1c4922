import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { circleAt, HOME, POLL, press, row, see } from './browser.ts';

async function drop(page, files: Record<string, string | Buffer>) {
  const dataTransfer = await page.evaluateHandle(
    (entries) => {
      const transfer = new DataTransfer();
      for (const [name, bytes] of entries) transfer.items.add(new File([new Uint8Array(bytes)], name));
      return transfer;
    },
    Object.entries(files).map(([name, content]) => [name, [...Buffer.from(content)]]),
  );
  await page.dispatchEvent('.stage', 'drop', { dataTransfer });
}

export function importFlows(server, openMap) {
  async function openAs(owner: string) {
    const client = await server().withKey({ role: 'owner', owner });
    const page = await openMap(client);
    await see(page, 'No vehicles yet');
    const confirm = () =>
      page
        .getByRole('region', { name: 'Import fences' })
        .getByRole('button', { name: 'Import', exact: true })
        .click();
    return { client, page, confirm };
  }

  it('imports a dropped file, and names the option that mends one that it refuses', async () => {
    const { client, page, confirm } = await openAs('importer');
    const kml = gzipSync(readFileSync(new URL('../../examples/files/zones.kml', import.meta.url)));
    await drop(page, { 'zones.kml.gz': kml });
    await confirm();
    await see(page, 'Imported 1 fence.');

    const buffer = Buffer.from('Name;Latitude;Longitude\nNorth;30,28;-97,74\nSouth;30,27;-97,74\n');
    await page.locator('input[type=file]').setInputFiles({ name: 'stops.csv', mimeType: 'text/csv', buffer });
    await see(page, 'a point needs a radius: give one with “Radius (m)”');
    await page.getByLabel('Radius (m)').fill('80');
    await press(page, 'Check again');
    await confirm();
    await see(page, 'Imported 2 fences.');
    await press(page, 'Back');
    await row(page, 'North').waitFor();
    expect((await client.all('/v1/fences')).map(({ name }) => name).sort()).toEqual([
      'North',
      'Roadworks',
      'South',
    ]);
  });

  it("takes a Shapefile's parts as one file, and draws a corridor in several parts", async () => {
    const { client, page, confirm } = await openAs('surveyor');
    const parts = ['yards.dbf', 'yards.shp', 'yards.prj', 'yards.cpg'].map((name) => [
      name,
      readFileSync(new URL(`../fixtures/files/${name}`, import.meta.url)),
    ]);
    const route = 'Route,"MULTILINESTRING ((9 47.1, 9.01 47.1), (9.02 47.1, 9.03 47.1))"';
    await drop(page, { ...Object.fromEntries(parts), 'route.csv': route });
    await confirm();
    await see(page, 'yards.shp: Imported 1 fence.');
    await see(page, 'a line needs a radius');
    await page.getByLabel('Mapping (JSON)').fill('{"name": 1, "geometry": 2, "radius": {"value": 40}}');
    await press(page, 'Check again');
    await confirm();
    await see(page, 'route.csv: Imported 1 fence.');
    await press(page, 'Back');
    await row(page, 'Route').click();
    await see(page, 'Corridor, 40 m each side');
    expect((await client.all('/v1/fences')).map(({ name }) => name).sort()).toEqual(['Café Süd', 'Route']);
  });

  it('shows what a file adds, changes and replaces before it does, and keeps what it does not state', async () => {
    const { client, page, confirm } = await openAs('planner');
    const settings = { rule: 'keep-out', notify: [{ email: 'ops@example.com' }] };
    const before = await client.post('/v1/fences', [
      { id: '1', name: 'Mill', ...circleAt(HOME, 50), ...settings },
      { id: 'yard', name: 'Yard', ...circleAt(HOME, 50), ...settings },
    ]);
    const rows = ['yard,Yard,48.2,16.37,90', '1,Pond,48.21,16.38,50', 'dock,Dock,48.22,16.37,50'];
    await drop(page, { 'sites.csv': ['id,name,lat,lon,radius', ...rows].join('\n') });
    await see(page, '"Pond" would replace "Mill"');
    await page.getByLabel('Replace fences with the same number').check();
    await press(page, 'Check again');
    for (const text of [
      '1 to add',
      '1 to change',
      '1 to replace',
      'Changes its radius.',
      'Loses its recipients.',
      'Was “Mill”.',
    ])
      await see(page, text);
    const isUncovered = (badge) => {
      const { x, y } = badge.getBoundingClientRect();
      return document.elementFromPoint(x + 10, y + 5) === badge;
    };
    await expect.poll(() => page.getByText('1 to replace').evaluate(isUncovered), POLL).toBe(true);
    expect(await client.all('/v1/fences')).toEqual(before.items);

    await client.put('/v1/fences/dock', { name: 'Old dock', ...circleAt(HOME, 50) });
    await confirm();
    await see(page, 'Some of these fences have just changed');
    await see(page, '2 to change');
    await confirm();
    await see(page, 'Imported 3 fences.');
    expect(await client.get('/v1/fences/yard')).toMatchObject({ radiusMeters: 90, ...settings });
  });

  it('reads every dropped file, and swaps the axes of only the one that it was told to', async () => {
    const { client, page, confirm } = await openAs('several');
    const file = (id: string, place: string) => `id,lat,lon,radius\n${id},${place},50`;
    await drop(page, {
      'swapped.csv': file('a', '16.37,48.2'),
      'unwanted.csv': file('b', '48.2,16.37'),
      'plain.csv': file('c', '48.2,16.37'),
    });
    await see(page, '1 to add');
    await page.getByText('How to read it').click();
    await page.getByLabel('Swap latitude and longitude').check();
    await press(page, 'Check again');
    await confirm();
    await see(page, 'File 2 of 3');
    await see(page, '1 to add');
    await press(page, 'Leave it out');
    await see(page, 'File 3 of 3');
    await see(page, '1 to add');
    await confirm();
    await see(page, 'plain.csv: Imported 1 fence.');
    expect(await client.all('/v1/fences')).toMatchObject([
      { id: 'a', ...circleAt(HOME, 50) },
      { id: 'c', ...circleAt(HOME, 50) },
    ]);
  });
}
