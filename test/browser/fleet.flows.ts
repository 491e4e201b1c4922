import { text } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import { PALETTES } from '../../pipeline/web/map/palette.ts';
import { circleAt, HOME, ownerWithVan, POLL, painted, press, row, see } from './browser.ts';

export function fleetFlows(server, openMap) {
  it("plays back a vehicle's day with its visit, and downloads the report", async () => {
    const vehicleId = 'history-van';
    await server().put(`/v1/vehicles/${vehicleId}`, { owner: 'history' });
    const client = await server().withKey({ role: 'owner', owner: 'history' });
    await client.post('/v1/fences', { name: 'Depot', marginMeters: 0, ...circleAt(HOME, 100) });
    const track = Array.from({ length: 21 }, (_, minute) => ({
      vehicleId,
      ...HOME,
      longitude: HOME.longitude + (minute - 10) / 1000,
      timestamp: Date.UTC(2026, 2, 4, 9, minute),
    }));
    await client.post('/v1/positions', track);
    await server().settle();

    const page = await openMap(client);
    await press(page, 'Vehicles');
    await row(page, vehicleId).click();
    await press(page, 'Play back a day');
    await see(page, 'Playback of 21 positions');
    const slider = page.getByRole('slider');
    const shownTime = () => slider.getAttribute('aria-valuetext');
    await row(page, 'Depot').click();
    await expect.poll(shownTime).toBe('09:09:00');
    await slider.fill('250');
    await expect.poll(shownTime).toBe('09:05:00');
    const { width } = await page.locator('.overlay').boundingBox();
    await expect
      .poll(async () => (await painted(page, PALETTES.light.selected)).meanX, POLL)
      .toBeLessThan(width / 3);
    await page.getByLabel('Pace').selectOption('600');
    await press(page, 'Play');
    await expect.poll(shownTime, POLL).toBe('09:20:00');

    await press(page, 'Report');
    await page.getByLabel('From').fill('2026-03-04');
    await row(page, '3 min').waitFor();
    const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Download CSV')]);
    expect(await text(await download.createReadStream())).toMatch(/Depot.*,180\b/);
  });

  it('glides a vehicle to its next position, and shows an order with its courier', async () => {
    const { client, vehicleId } = await ownerWithVan(server(), 'couriers');
    const page = await openMap(client, { reducedMotion: 'no-preference' });
    const placeOfVan = async () => (await painted(page, PALETTES.light.live)).meanX;
    await expect.poll(placeOfVan, POLL).toBeGreaterThan(0);
    const startX = await placeOfVan();
    // 0.002° is 186 pixels at the zoom at which the map opens on one vehicle.
    const next = { ...HOME, longitude: HOME.longitude + 0.002 };
    await client.post('/v1/positions', { vehicleId, ...next, attributes: { available: true } });
    await expect.poll(async () => (await placeOfVan()) - startX, POLL).toBeCloseTo(186, -1);

    await server().settle();
    await client.post('/v1/orders', { orderId: 'pizza', ...HOME });
    await press(page, 'Orders');
    await see(page, /Blue van · from 149 m away/);
    await expect
      .poll(async () => (await painted(page, PALETTES.light.order)).count, POLL)
      .toBeGreaterThan(20);
  });

  it('draws 10,000 vehicles, and asks only for those in view once zoomed in', async () => {
    const ids = Array.from({ length: 10_000 }, (_, index) => `crowd-${index}`);
    await server().post(
      '/v1/vehicles',
      ids.map((vehicleId) => ({ vehicleId, owner: 'crowd' })),
    );
    const client = await server().withKey({ role: 'owner', owner: 'crowd' });
    await client.post(
      '/v1/positions',
      ids.map((vehicleId, index) => ({
        vehicleId,
        latitude: 40 + (index % 100) / 200,
        longitude: -4 + index / 15_000,
      })),
    );
    await server().settle();

    const page = await openMap(client);
    await press(page, 'Vehicles');
    await expect
      .poll(async () => (await painted(page, PALETTES.light.live)).count, POLL)
      .toBeGreaterThan(10_000);
    await page.getByLabel('Find a vehicle').fill('crowd-5050');
    await row(page, 'crowd-5050').click();
    await press(page, 'Go to it');
    await page.waitForResponse(async (response) => {
      if (!response.url().includes('/v1/map/vehicles')) return false;
      const { items } = await response.json();
      return items.length < 20 && items.some(([id]) => id === 'crowd-5050');
    });
  });
}
