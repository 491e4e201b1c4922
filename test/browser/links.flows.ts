import { expect, it } from 'vitest';
import { Client } from '../client.ts';
import { HOME, ownerWithVan, press, see } from './browser.ts';

const PHONE = { viewport: { width: 360, height: 640 }, hasTouch: true, isMobile: true };

export function linkFlows(server, openMap) {
  /** The token stands in for a key, so the test fails if it is ever in a request's URL. */
  function openLink(url) {
    const { origin, pathname, hash } = new URL(url);
    return openMap(new Client(origin, hash.slice(1)), { ...PHONE, path: pathname.slice(1) + hash });
  }

  it("makes, copies and revokes a vehicle's link, which a phone follows with no sign-in", async () => {
    const { client, vehicleId } = await ownerWithVan(server(), 'sharing');
    const page = await openMap(client, { permissions: ['clipboard-read', 'clipboard-write'] });
    await page.goto(`${client.url}/#/vehicles/vehicle?vehicleId=${vehicleId}`);
    await press(page, 'Share a link');
    await page.getByLabel('Who it is for').fill('Mr <b>Lee</b>');
    await page.getByLabel('Lasts').selectOption('1 hour');
    await press(page, 'Make a link');
    await press(page, 'Copy');
    await see(page, 'Copied.');
    await see(page, 'Mr <b>Lee</b>');
    const url = await page.evaluate(() => navigator.clipboard.readText());
    const [{ createdAt, expiresAt }] = await client.all('/v1/links');
    expect((Date.parse(expiresAt) - Date.parse(createdAt)) / 3_600_000).toBeCloseTo(1, 1);
    expect(Object.fromEntries((await fetch(url)).headers)).toMatchObject({
      'cache-control': 'no-store',
      'referrer-policy': 'no-referrer',
      'content-security-policy': expect.stringContaining("default-src 'none'"),
    });

    const phone = await openLink(url);
    await see(phone, '48.20000, 16.37000');
    await phone.getByRole('img', { name: 'The vehicle' }).waitFor();
    await see(phone, 'Show streets');
    await phone.context().setOffline(true);
    await see(phone, 'There is no connection');
    expect(await phone.getByRole('heading').textContent()).toMatch(/^Last seen/);
    await client.post('/v1/positions', { vehicleId, ...HOME, latitude: 48.2002 });
    await phone.context().setOffline(false);
    await see(phone, '48.20020, 16.37000');
    expect(await phone.locator('body').innerHTML()).not.toMatch(/Blue van|sharing|Lee/);

    await press(page, 'Revoke');
    await see(page, 'There are none.');
    expect(await page.getByLabel('The new link').count()).toBe(0);
    await see(phone, 'This link has ended');
    expect(await phone.locator('body').innerHTML()).not.toContain('48.2');
  });

  it("follows an order's courier from its assignment to its end", async () => {
    const { client, vehicleId } = await ownerWithVan(server(), 'sharing-orders');
    await client.post('/v1/orders', { orderId: 'pizza', ...HOME });
    const page = await openMap(client);
    await page.goto(`${client.url}/#/orders/order?id=pizza`);
    await press(page, 'Share a link');
    await press(page, 'Make a link');
    const phone = await openLink(await page.getByLabel('The new link').inputValue());
    await see(phone, 'Nothing to show yet');
    await client.post('/v1/positions', { vehicleId, ...HOME, available: true });
    await phone.getByRole('img', { name: 'The vehicle' }).waitFor();
    await client.post('/v1/orders/pizza/complete');
    await see(phone, 'This link has ended');
    await see(page, 'There are none.');
  });
}
