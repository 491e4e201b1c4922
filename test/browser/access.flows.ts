import { expect, it } from 'vitest';
import { circleAt, HOME, ownerWithVan, press, row, see } from './browser.ts';
import { newFence } from './forms.ts';

const MARKUP = '<img src=x onerror=alert(1)>';

export function accessFlows(server, openMap) {
  it('asks for a key, gives a viewer only its own data and no controls, and signs out when it is revoked', async () => {
    const { client } = await ownerWithVan(server(), 'seen', 'Our van');
    const other = await ownerWithVan(server(), 'unseen', 'Their van');
    await client.post('/v1/fences', { name: 'Our yard', ...circleAt(HOME, 100) });
    await other.client.post('/v1/fences', { name: 'Their yard', ...circleAt(HOME, 100) });
    const viewer = await server().post('/v1/keys', { role: 'viewer', owner: 'seen' });

    const page = await openMap(server(), { path: '' });
    await page.getByLabel('Key').fill('a wrong key');
    await page.keyboard.press('Enter');
    await see(page, 'This key is unknown');
    await page.getByLabel('Key').fill(viewer.key);
    await page.keyboard.press('Enter');
    const controls = page.getByRole('button', {
      name: /^(New fence|Select|Add a vehicle|Import|Edit|Delete|Tether here)$/,
    });
    for (const [tab, text] of [
      ['Vehicles', 'Our van'],
      ['Fences', 'Our yard'],
      ['Alerts', 'Our yard'],
    ]) {
      await press(page, tab);
      await row(page, text).waitFor();
      expect(await page.locator('body').textContent()).not.toContain('Their');
      expect(await controls.count()).toBe(0);
      await row(page, text).click();
      await page.locator('.facts').first().waitFor();
      expect(await controls.count()).toBe(0);
    }
    await server().delete(`/v1/keys/${viewer.id}`);
    await see(page, 'This key is unknown or has been revoked. Sign in with another.');
  });

  it("keeps users' text as text in every panel", async () => {
    const { client, vehicleId } = await ownerWithVan(server(), 'markup', MARKUP);
    await client.post('/v1/fences', { id: `${MARKUP}/?#`, name: MARKUP, ...circleAt(HOME, 100) });
    await client.post('/v1/orders', { orderId: MARKUP, ...HOME });
    await client.post('/v1/positions', [
      { vehicleId, ...HOME, attributes: { [MARKUP]: MARKUP } },
      { vehicleId, latitude: MARKUP, longitude: 1 },
    ]);
    await server().settle();

    const page = await openMap(client);
    const staysText = async () => {
      await see(page, MARKUP);
      expect(await page.locator('img[src="x"]').count()).toBe(0);
    };
    for (const tab of ['Vehicles', 'Fences', 'Alerts']) {
      await press(page, tab);
      await staysText();
      await row(page, MARKUP).click();
      await page.locator('.facts').first().waitFor();
      await staysText();
    }
    for (const tab of ['Orders', 'Report']) {
      await press(page, tab);
      await staysText();
    }
    await page.getByRole('button', { name: '1 Rejected' }).click();
    await press(page, 'Show inputs');
    expect(await row(page.getByRole('region', { name: 'Rejected inputs' }), MARKUP).textContent()).toContain(
      'latitude',
    );
    await staysText();
  });

  it('works by keyboard, with the focus in sight', async () => {
    const { client } = await ownerWithVan(server(), 'keyboard');
    const page = await openMap(client);
    const focused = () => page.locator(':focus').textContent();
    const reach = async (text: string) => {
      await see(page, text);
      for (let presses = 0; presses < 40; presses++) {
        await page.keyboard.press('Tab');
        if (
          !(await page.evaluate(() => document.activeElement.closest('button')?.textContent))?.startsWith(
            text,
          )
        )
          continue;
        expect(
          await page.locator(':focus').evaluate((element) => getComputedStyle(element).outlineStyle),
        ).toBe('solid');
        return page.keyboard.press('Enter');
      }
      throw new Error(`Tab never reaches ${text}`);
    };
    await reach('Vehicles');
    await reach('Blue van');
    await see(page, 'Last seen');
    await expect.poll(focused).toBe('Blue van');
    await page.keyboard.press('Escape');
    await expect.poll(focused).toContain('30 km/h');

    await reach('Fences');
    await reach('New fence');
    await reach('Circle');
    await reach('Place one in the middle');
    await page.getByLabel('Name').fill('By keyboard');
    await page.keyboard.press('Enter');
    await see(page, 'Saved By keyboard.');
    const [{ geometry }] = await client.all('/v1/fences');
    expect(geometry.coordinates).toEqual([
      expect.closeTo(HOME.longitude, 4),
      expect.closeTo(HOME.latitude, 4),
    ]);
  });

  it('fits a phone, draws by touch, and follows the dark theme until told otherwise', async () => {
    const { client } = await ownerWithVan(server(), 'phone');
    const viewport = { width: 360, height: 720 };
    const page = await openMap(client, { viewport, isMobile: true, hasTouch: true, colorScheme: 'dark' });
    const themeOf = () => page.locator('html').getAttribute('data-theme');
    expect(await themeOf()).toBe('dark');
    await press(page, 'Fences');
    await newFence(page, 'Circle');
    await see(page, 'where its centre goes');
    await page.touchscreen.tap(150, 220);
    await page.touchscreen.tap(230, 220);
    await page.getByLabel('Name').fill('By touch');
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(viewport.width);
    await press(page, 'Save fence');
    await see(page, 'Saved By touch.');
    expect((await client.all('/v1/fences'))[0].radiusMeters).toBeCloseTo(80 * 0.796, -1);

    await press(page, 'Light theme');
    await page.reload();
    await see(page, 'Owner · phone');
    expect(await themeOf()).toBe('light');
  });
}
