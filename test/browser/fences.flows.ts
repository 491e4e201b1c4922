import { expect, it } from 'vitest';
import { PALETTES } from '../../pipeline/web/map/palette.ts';
import { circleAt, clickMap, drag, HOME, onMap, ownerWithVan, POLL, press, row, see } from './browser.ts';
import { newFence } from './forms.ts';
import { colorOnMap } from './screenshots.ts';

/** At `HOME`, and the zoom at which the map opens on one vehicle. */
const METERS_PER_PIXEL = 0.797;

export function fenceFlows(server, openMap) {
  it('draws, resizes and deletes a circle, and draws and reshapes a polygon', async () => {
    const { client } = await ownerWithVan(server(), 'drawing');
    const page = await openMap(client);
    const save = async (name: string) => {
      await page.getByLabel('Name').fill(name);
      await press(page, 'Save fence');
      await see(page, `Saved ${name}.`);
      const fences = await client.all('/v1/fences');
      expect(fences.map((fence) => fence.name)).toEqual([name]);
      return fences[0];
    };
    await press(page, 'Fences');
    await see(page, 'No fences yet');
    await newFence(page, 'Circle');
    await see(page, 'where its centre goes');
    await clickMap(page, 0, 0);
    await clickMap(page, 100, 0);
    await page.getByLabel('Keep out').check();
    const circle = await save('Pond');
    expect(circle).toMatchObject({ rule: 'keep-out', geometry: { type: 'Point' } });
    expect(circle.radiusMeters).toBeCloseTo(100 * METERS_PER_PIXEL, -0.5);
    await see(page, 'Breached Pond');

    await press(page, 'Edit');
    await page.getByTitle('Resize the circle').waitFor();
    await drag(page, await onMap(page, 100, 0), await onMap(page, 150, 0));
    expect((await save('Lake')).radiusMeters).toBeCloseTo(150 * METERS_PER_PIXEL, -0.5);
    await press(page, 'Delete');
    await press(page, 'Delete for good');
    await see(page, 'Deleted Lake.');

    await newFence(page, 'Polygon');
    await see(page, 'at each corner');
    for (const [right, down] of [
      [-100, -100],
      [100, -100],
      [0, 100],
      [-100, -100],
    ])
      await clickMap(page, right, down);
    const [before] = (await save('Triangle')).geometry.coordinates;
    expect(before).toHaveLength(4);
    await press(page, 'Edit');
    await see(page, 'Drag its corners');
    await drag(page, await onMap(page, 100, -100), await onMap(page, 180, -100));
    const [after] = (await save('Wider')).geometry.coordinates;
    const eastOf = (ring) => Math.max(...ring.map(([longitude]) => longitude)) - HOME.longitude;
    expect(eastOf(after) / eastOf(before)).toBeCloseTo(1.8, 1);
  });

  it('draws a corridor and moves a point of it, and draws a bow tie whose lobes are alike', async () => {
    const { client } = await ownerWithVan(server(), 'routing');
    const page = await openMap(client);
    await page.goto(`${client.url}/#/fences/draw?shape=corridor`);
    await see(page, 'along the route');
    for (const [right, down] of [
      [-100, 150],
      [0, 180],
      [100, 150],
      [100, 150],
    ])
      await clickMap(page, right, down);
    await page.getByLabel('Name').fill('Road');
    await page.getByLabel('Width on each side (m)').fill('12');
    await drag(page, await onMap(page, 100, 150), await onMap(page, 200, 150));
    await press(page, 'Save fence');
    await see(page, 'Saved Road.');
    const [{ geometry, radiusMeters }] = await client.all('/v1/fences');
    const [start, , end] = geometry.coordinates.map(([longitude]) => longitude - HOME.longitude);
    expect([geometry.type, geometry.coordinates.length, radiusMeters]).toEqual(['LineString', 3, 12]);
    expect(end / start).toBeCloseTo(-2, 1);

    const corners = [
      [-1, -1],
      [1, 1],
      [1, -1],
      [-1, 1],
      [-1, -1],
    ];
    const ring = corners.map(([east, north]) => [HOME.longitude + east / 1000, HOME.latitude + north / 1500]);
    await client.post('/v1/fences', { name: 'Bow tie', geometry: { type: 'Polygon', coordinates: [ring] } });
    const isFilled = async (right, down) => (await colorOnMap(page, right, down)) !== PALETTES.light.land;
    await expect.poll(() => isFilled(-70, 23), POLL).toBe(true);
    expect([await isFilled(70, -23), await isFilled(23, -70), await isFilled(-23, 70)]).toEqual([
      true,
      false,
      false,
    ]);
  });

  it('deletes the fences that are selected, across pages and owners, and no others', async () => {
    const fence = (owner, id, name) => ({ id, owner, name, vehicles: [], ...circleAt(HOME, 50) });
    const many = Array.from({ length: 60 }, (_, index) => fence('culling', `c${index}`, `Cull ${index}`));
    const others = [fence('sparing', 'c1', 'Cull of another'), fence('sparing', 'c2', 'Kept')];
    await server().post('/v1/fences', [...many, ...others]);
    const page = await openMap(server());
    await press(page, 'Fences');
    await press(page, 'Select');
    await page.getByLabel('Find a fence').fill('cull ');
    await page.getByText('61 fences', { exact: true }).waitFor();
    await press(page, 'Select all found');
    await see(page, '61 fences selected');
    await page.getByRole('checkbox', { name: /^Cull 0/ }).uncheck();
    await press(page, 'Delete');
    await press(page, 'Delete 60 fences');
    await see(page, 'Deleted 60 fences.');
    const namesOf = async (owner) =>
      (await server().all(`/v1/fences?owner=${owner}`)).map(({ name }) => name);
    expect([await namesOf('culling'), await namesOf('sparing')]).toEqual([['Cull 0'], ['Kept']]);
  });

  it("lets an admin edit an owner's fence, and keeps what the form does not show", async () => {
    const { client } = await ownerWithVan(server(), 'tenant');
    const hidden = {
      schedule: { timeZone: 'Europe/Vienna', windows: [{ from: '22:00', to: '06:00' }] },
      properties: { site: 7 },
      vehicles: ['a, b'],
      notify: [{ sms: '+15125550100', types: ['enter'], cooldownSeconds: 60 }],
    };
    const before = await client.put('/v1/fences/shared-id', {
      name: 'Night yard',
      ...circleAt(HOME, 50),
      ...hidden,
    });
    await server().put('/v1/fences/shared-id', { name: "The admin's", vehicles: [], ...circleAt(HOME, 50) });

    const page = await openMap(server());
    await press(page, 'Fences');
    await row(page, 'Night yard').click();
    await press(page, 'Edit');
    await page.getByLabel('Radius (m)').fill('75');
    await press(page, 'Save fence');
    await see(page, 'Circle, 75 m radius');
    await see(page, 'Saved Night yard.');
    expect(await client.get('/v1/fences/shared-id')).toEqual({
      ...before,
      warnings: undefined,
      radiusMeters: 75,
    });
    expect(await server().get('/v1/fences/shared-id')).toMatchObject({
      name: "The admin's",
      radiusMeters: 50,
    });
  });
}
