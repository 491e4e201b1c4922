import { expect, it } from 'vitest';
import { PALETTES } from '../../pipeline/web/map/palette.ts';
import { circleAt, HOME, ownerWithVan, POLL, painted, press, row, see } from './browser.ts';

const ODD_ID = 'a/b?c=d&e #+%';

export function addressFlows(server, openMap) {
  const panel = (page, name) => page.getByRole('region', { name, exact: true }).waitFor();

  it('gives each panel an address, which Back, Forward and a reload follow', async () => {
    const { client } = await ownerWithVan(server(), 'addressed');
    await client.post('/v1/fences', { id: ODD_ID, name: 'Yard', ...circleAt(HOME, 100) });
    const page = await openMap(client);
    await row(page, 'Yard').click();
    await press(page, 'Fence');
    await panel(page, 'Yard');
    await page.reload();
    await panel(page, 'Yard');
    await page.goBack();
    await panel(page, 'Blue van');
    await page.goForward();
    await panel(page, 'Yard');
    await press(page, 'Back');
    await panel(page, 'Blue van');
    for (const address of ['#/nowhere', '#/fences/constructor', '#/fences/fence', '#/orders/order?id=%']) {
      await page.goto(`${client.url}/${address}`);
      await see(page, address.endsWith('%') ? 'There is no order' : 'Yard');
    }
  });

  it('opens a pasted link after signing in, for each key only what it may see and do', async () => {
    const [ann, bob] = [await ownerWithVan(server(), 'ann'), await ownerWithVan(server(), 'bob')];
    for (const [{ client }, name] of [
      [ann, 'Yard of Ann'],
      [bob, 'Yard of Bob'],
    ])
      await client.post('/v1/fences', { id: 'shared-id', name, ...circleAt(HOME, 100) });
    // So that the admin's map opens far out.
    await bob.client.post('/v1/fences', circleAt({ latitude: 40, longitude: 0 }, 100));
    const linkTo = (kind, owner) => `${server().url}/#/fences/${kind}?id=shared-id&owner=${owner}`;
    const viewer = await ann.client.withKey({ role: 'viewer' });
    const page = await openMap(viewer, { path: '#/fences/fence?id=shared-id&owner=ann' });
    await page.getByLabel('Key').fill(viewer.key);
    await page.keyboard.press('Enter');
    await panel(page, 'Yard of Ann');
    await page.goto(linkTo('fence', 'bob'));
    await see(page, 'Only an admin can name another owner.');
    await page.goto(linkTo('edit', 'ann'));
    await expect.poll(() => page.url(), POLL).toBe(`${server().url}/#/fences`);

    await page.goto(`${server().url}/#key=${server().key}`);
    await see(page, 'Admin');
    await page.goto(linkTo('fence', 'bob'));
    await panel(page, 'Yard of Bob');
    await expect.poll(() => page.locator('.maplibregl-ctrl-scale').textContent(), POLL).toMatch(/^\d+\sm$/);
  });

  it('asks before Escape, a tab or Back throws a form away, and keeps it through a blip', async () => {
    const { client } = await ownerWithVan(server(), 'careful');
    await client.post('/v1/fences', { rule: 'keep-out', ...circleAt(HOME, 100) });
    const page = await openMap(client);
    await row(page, 'Breached').click();
    const note = page.getByLabel('Note', { exact: true });
    await note.fill('Half a thought');
    const pressEscape = () => note.blur().then(() => page.keyboard.press('Escape'));
    for (const leave of [
      pressEscape,
      () => press(page, 'Orders'),
      () => page.evaluate(() => history.back()),
    ]) {
      await leave();
      await press(page, 'Keep editing');
      await page.getByRole('dialog').waitFor({ state: 'detached' });
      expect([await note.inputValue(), page.url()]).toEqual([
        'Half a thought',
        expect.stringContaining('/alert?'),
      ]);
    }
    await page.context().setOffline(true);
    await see(page, 'This may be out of date.');
    await page.context().setOffline(false);
    expect(await note.inputValue()).toBe('Half a thought');
    await page.evaluate(() => history.back());
    await press(page, 'Discard');
    await note.waitFor({ state: 'detached' });
    expect(page.url()).toBe(`${client.url}/#/alerts`);
  });

  it('gives a phone held sideways a full map, and returns the focus to what opened a panel', async () => {
    const { client } = await ownerWithVan(server(), 'sideways');
    const page = await openMap(client, { viewport: { width: 667, height: 320 }, isMobile: true });
    const { width, height } = await page.locator('.overlay').boundingBox();
    expect([width > 320, height]).toEqual([true, 320]);
    await expect.poll(async () => (await painted(page, PALETTES.light.live)).count, POLL).toBeGreaterThan(10);
    await page.locator('button.strip').click();
    await panel(page, 'Pipeline');
    await page.keyboard.press('Escape');
    await page.locator('button.strip:focus').waitFor();
    await page.reload();
    await page.goto(`${client.url}/#/vehicles/vehicle?vehicleId=sideways-van`);
    await press(page, 'Back');
    await page.locator('.tabs :focus', { hasText: 'Vehicles' }).waitFor();
  });
}
