import { expect, it } from 'vitest';
import { circleAt, drag, HOME, onMap, ownerWithVan, press, row, see } from './browser.ts';

export function editFlows(server, openMap) {
  /** Opens the form of a new owner's one fence. `change` saves the fence from elsewhere. */
  async function editYard(owner: string, fields = {}) {
    const { client } = await ownerWithVan(server(), owner);
    const yard = { name: 'Yard', ...circleAt(HOME, 80.5), ...fields };
    const change = (changed = {}) => client.put('/v1/fences/yard', { ...yard, ...changed });
    await change();
    const page = await openMap(client);
    await press(page, 'Fences');
    await row(page, 'Yard').click();
    await press(page, 'Edit');
    await page.getByTitle('Move the circle').waitFor();
    return { client, page, change, stored: () => client.get('/v1/fences/yard') };
  }

  it('lists and edits fences that have no shape, and keeps their other fields', async () => {
    const { client } = await ownerWithVan(server(), 'shapeless');
    const { items } = await client.post('/v1/fences', [
      { id: 'a', name: 'Low battery', everywhere: true, rule: 'keep-out', where: { battery: { lt: 20 } } },
      { id: 'b', name: 'Trailers', around: { tags: ['truck'] }, radiusMeters: 100, maxAgeSeconds: 30 },
    ]);
    const page = await openMap(client);
    await press(page, 'Fences');
    await row(page, 'Low battery').click();
    await see(page, 'battery < 20');
    await press(page, 'Edit');
    await page.getByLabel('Name').fill('Flat');
    await press(page, 'Save fence');
    await see(page, 'Saved Flat.');
    await press(page, 'Back');
    await row(page, 'Trailers').click();
    await see(page, 'tag truck');
    await press(page, 'Edit');
    await page.getByLabel('Radius (m)').fill('250');
    await press(page, 'Save fence');
    await see(page, 'Saved Trailers.');
    expect(await client.all('/v1/fences')).toEqual([
      { ...items[0], name: 'Flat' },
      { ...items[1], radiusMeters: 250 },
    ]);
  });

  it('keeps what was saved elsewhere, up to the moment of its own save', async () => {
    const { page, change, stored } = await editYard('merging');
    await page.getByLabel('Name').fill('North yard');
    await press(page, 'E-mail');
    await page.getByLabel('E-mail address').fill('mine@example.com');
    const theirs = { rule: 'keep-in', notify: [{ sms: '+15125550100' }] };
    await change(theirs);
    let isFirst = true;
    await page.route('**/v1/fences/yard*', async (route) => {
      if (route.request().method() === 'PUT' && isFirst) {
        isFirst = false;
        await change({ ...theirs, dwellSeconds: 600 });
      }
      await route.continue();
    });
    await press(page, 'Save fence');
    await see(page, 'Saved North yard.');
    expect(await stored()).toMatchObject({
      name: 'North yard',
      rule: 'keep-in',
      dwellSeconds: 600,
      notify: [{ sms: '+15125550100' }, { email: 'mine@example.com' }],
    });
  });

  it('asks before it overrules another edit of the same field, and loses neither', async () => {
    const { page, change, stored } = await editYard('conflicting');
    await page.getByLabel('Name').fill('Mine');
    await change({ name: 'Theirs', rule: 'keep-in' });
    await press(page, 'Save fence');
    await see(page, /Someone else changed its name.*Name is now: Theirs/s);
    expect(await page.getByLabel('Name').inputValue()).toBe('Mine');
    await change({ name: 'Theirs again', rule: 'keep-in' });
    await press(page, 'Save mine over theirs');
    await see(page, 'Name is now: Theirs again');
    expect((await stored()).name).toBe('Theirs again');
    await press(page, 'Save mine over theirs');
    await see(page, 'Saved Mine.');
    expect(await stored()).toMatchObject({ name: 'Mine', rule: 'keep-in' });
  });

  it('brings back a deleted fence only when told to', async () => {
    const { client, page, stored } = await editYard('deleting');
    await page.getByLabel('Name').fill('Mine');
    await client.delete('/v1/fences/yard');
    await press(page, 'Save fence');
    await see(page, 'was deleted while you were editing');
    // The second half of a double click on "Save fence" lands on this button.
    await page.getByRole('button', { name: 'Bring it back' }).dispatchEvent('click', { detail: 2 });
    await client.settle();
    await see(page, 'was deleted while you were editing');
    expect(await client.all('/v1/fences')).toEqual([]);
    await press(page, 'Bring it back');
    await see(page, 'Saved Mine.');
    expect(await stored()).toMatchObject({ name: 'Mine', radiusMeters: 80.5 });
  });

  it('moves a circle without rounding its radius, and keeps a comma in an id', async () => {
    const { page, stored } = await editYard('moving', { vehicles: ['Smith, J'] });
    await drag(page, await onMap(page, 0, 0), await onMap(page, 40, 0));
    await page.getByText('Which vehicles').click();
    await page.getByLabel('Only these vehicles').press('Control+End');
    await page.keyboard.type('\nvan, 2');
    await page.keyboard.press('Escape');
    await press(page, 'Save fence');
    await see(page, 'Saved Yard.');
    const fence = await stored();
    expect(fence).toMatchObject({ radiusMeters: 80.5, vehicles: ['Smith, J', 'van, 2'] });
    expect(fence.geometry.coordinates[0]).toBeGreaterThan(HOME.longitude);
  });

  it('does not write over a tether that was set meanwhile, and calls it after its vehicle', async () => {
    const { client, vehicleId } = await ownerWithVan(server(), 'tethering');
    const stored = () => client.get(`/v1/fences/tether:${vehicleId}`);
    const page = await openMap(client);
    await press(page, 'Vehicles');
    await row(page, 'Blue van').click();
    await page.getByLabel('Distance (m)').fill('200');
    const notify = [{ email: 'ops@example.com' }];
    await page.route('**/v1/fences/tether*', async (route) => {
      if (route.request().method() === 'PUT')
        await client.post('/v1/fences', { vehicleId, distance: 900, notify });
      await route.continue();
    });
    await press(page, 'Tether here');
    await see(page, 'Someone else has just set the tether');
    await page.unrouteAll({ behavior: 'wait' });
    expect((await stored()).radiusMeters).toBe(900);
    await press(page, 'Change it to mine');
    await see(page, 'Tethered within 200 m');
    expect(await stored()).toMatchObject({ radiusMeters: 200, notify });

    await press(page, 'Fences');
    await row(page, 'Tether of Blue van').click();
    await page.getByRole('heading', { name: 'Tether of Blue van' }).waitFor();
    await press(page, 'Edit');
    expect(await page.getByLabel('Name').inputValue()).toBe('');
    await page.getByLabel('Radius (m)').fill('300');
    await press(page, 'Save fence');
    await see(page, 'Saved Tether of Blue van.');
    expect(await stored()).toMatchObject({ name: `tether:${vehicleId}`, radiusMeters: 300 });
  });
}
