import { expect, it } from 'vitest';
import { PALETTES } from '../../pipeline/web/map/palette.ts';
import { circleAt, HOME, ownerWithVan, POLL, painted, press, row, see, titles } from './browser.ts';
import { decode } from './screenshots.ts';

const FAR = { latitude: 47, longitude: 15 };

export function listFlows(server, openMap) {
  it('leaves no part of the map blank among 3,000 fences, and finds one that is out of view', async () => {
    const client = await server().withKey({ role: 'owner', owner: 'plots' });
    const plots = Array.from({ length: 3000 }, (_, index) => ({
      name: `Plot ${index + 1}`,
      ...circleAt({ latitude: 30 + Math.floor(index / 60) / 100, longitude: 30 + (index % 60) / 100 }, 200),
    }));
    await client.post('/v1/fences', plots);
    const page = await openMap(client);
    await expect.poll(() => blankSquares(page), POLL).toBe(0);

    await press(page, 'Fences');
    await see(page, '3,000 fences');
    await press(page, 'Next');
    await expect.poll(async () => (await titles(page, 'Fences'))[0], POLL).toBe('Plot 51');
    await row(page, 'Plot 51').click();
    await press(page, 'Back');
    await page.getByLabel('Find a fence').fill('plot 299');
    await expect
      .poll(async () => (await titles(page, 'Fences')).slice(0, 2), POLL)
      .toEqual(['Plot 299', 'Plot 2990']);
    await page.getByLabel('Only in view').check();
    await see(page, 'No fence matches');
  });

  it('names and lists vehicles whatever the view, in breach or yet to report', async () => {
    const { client, vehicleId } = await ownerWithVan(server(), 'roaming');
    await client.put('/v1/vehicles/roaming%2Fnew', { name: 'A new van' });
    await client.post('/v1/fences', { vehicleId, distance: 100 });
    const page = await openMap(client);
    await client.post('/v1/positions', { vehicleId, ...FAR });
    await expect.poll(async () => (await painted(page, PALETTES.light.live)).count, POLL).toBe(0);
    await expect.poll(() => titles(page, 'Alerts'), POLL).toEqual(['Blue van']);
    await press(page, 'Vehicles');
    await expect.poll(() => titles(page, 'Vehicles'), POLL).toEqual(['Blue van', 'A new van']);
    await page.getByLabel('Filter').selectOption('In breach');
    await expect.poll(() => titles(page, 'Vehicles'), POLL).toEqual(['Blue van']);
    await page.getByLabel('Filter').selectOption('Yet to report');
    await expect.poll(() => titles(page, 'Vehicles'), POLL).toEqual(['A new van']);
  });

  it("pages and narrows alerts, shows a new one that is dated an hour back, and drops an erased vehicle's", async () => {
    const { client, vehicleId } = await ownerWithVan(server(), 'busy');
    await client.post(
      '/v1/fences',
      Array.from({ length: 60 }, (_, index) => ({ name: `Ring ${index}`, ...circleAt(HOME, 100 + index) })),
    );
    await client.post('/v1/fences', { name: 'Quarry', rule: 'keep-out', ...circleAt(FAR, 100) });
    await client.put('/v1/vehicles/busy%2Fslow', { name: 'Slow van' });
    await client.post('/v1/positions', { vehicleId, ...HOME });
    await server().settle();
    const page = await openMap(client);
    const count = async () => (await titles(page, 'Alerts')).length;
    await expect.poll(count, POLL).toBe(50);
    await press(page, 'Next');
    await expect.poll(count, POLL).toBe(10);
    await press(page, 'Previous');
    await page.mouse.move(0, 0);

    await client.post('/v1/positions', { vehicleId: 'busy/slow', ...FAR, timestamp: Date.now() - 3_600_000 });
    await expect.poll(async () => (await titles(page, 'Alerts'))[0], POLL).toBe('Slow van');
    await page.getByLabel('Find by vehicle or fence').fill('quar');
    await row(page.getByRole('list', { name: 'Suggestions' }), 'Quarry').click();
    await expect.poll(() => titles(page, 'Alerts'), POLL).toEqual(['Slow van']);
    await page.getByLabel('Type').selectOption('Enter');
    await see(page, 'No alert matches');
    await page.getByLabel('Type').selectOption('Every type');
    await press(page, 'Show every vehicle and fence');
    await page.mouse.move(0, 0);
    await expect.poll(count, POLL).toBe(51);

    await client.delete('/v1/vehicles/busy%2Fslow');
    await expect.poll(count, POLL).toBe(50);
    await client.delete(`/v1/vehicles/${vehicleId}`);
    await expect.poll(count, POLL).toBe(0);
  });

  it('shows how orders end, and an order with its courier', async () => {
    const { client, vehicleId } = await ownerWithVan(server(), 'endings');
    await client.post('/v1/positions', { vehicleId, ...FAR, attributes: { available: true } });
    await client.post('/v1/orders', [
      { orderId: 'stream', ...FAR, longitude: FAR.longitude + 0.05 },
      { orderId: 'soup', ...HOME },
      { orderId: 'ice', ...HOME, expiresAt: new Date(Date.now() + 3000).toISOString() },
    ]);
    const page = await openMap(client);
    await press(page, 'Orders');
    await row(page, 'Assigned').click();
    await row(page.getByRole('region', { name: 'stream' }), 'Blue van').waitFor();
    const { width } = await page.locator('.overlay').boundingBox();
    // The courier is marked, and lies west of the middle because the view holds the order too.
    await expect
      .poll(async () => (await painted(page, PALETTES.light.selected)).meanX, POLL)
      .toBeLessThan(width / 3);
    await client.post('/v1/orders/stream/complete');
    await client.post('/v1/orders/soup/cancel');
    await press(page, 'Back');
    for (const [id, ending] of Object.entries({ stream: 'Completed', soup: 'Cancelled', ice: 'Expired' }))
      await row(page, id).getByText(ending).waitFor();
    await page.getByLabel('Find an order').fill('SO');
    await expect.poll(() => titles(page, 'Orders'), POLL).toEqual(['soup']);
    await page.getByLabel('Status').selectOption('Open');
    await see(page, 'No order matches');
  });

  it('groups rejected inputs by reason and vehicle, and pages through a group', async () => {
    const { client, vehicleId } = await ownerWithVan(server(), 'garbled');
    await client.request('POST', '/v1/positions', [
      { vehicleId, latitude: 0, longitude: 0 },
      ...Array.from({ length: 70 }, (_, index) => ({ vehicleId, latitude: 200 + index, longitude: 1 })),
    ]);
    const page = await openMap(client);
    await page.getByRole('button', { name: '71 Rejected' }).click();
    await row(page, 'no fix').getByText('1 input').waitFor();
    await page.getByLabel('Find by reason or vehicle').fill('must be');
    await expect.poll(() => titles(page, 'Rejected inputs'), POLL).toEqual(['Blue van']);
    await see(page, '70 inputs');
    await press(page, 'Show inputs');
    await press(page, 'Next');
    await expect.poll(() => titles(page, 'Inputs'), POLL).toHaveLength(20);
  });

  it('stops saying "Live" or "Loading…" when a request fails or hangs', async () => {
    const { client } = await ownerWithVan(server(), 'stalled');
    const page = await openMap(client);
    const says = (text) => page.locator('.pulse', { hasText: text }).waitFor();
    await says('Live');
    await page.route('**/v1/map/vehicles?*', (route) => route.fulfill({ status: 500 }));
    await says('Out of date');
    await page.unrouteAll();
    await says('Live');

    await press(page, 'Vehicles');
    await row(page, 'Blue van').waitFor();
    await page.route('**/v1/map/vehicle-list?*', (route) => route.abort());
    await see(page, 'This may be out of date.');
    await says('Out of date');
    await page.route('**/v1/map/fence-list?*', () => {});
    await press(page, 'Fences');
    await see(page, 'The server did not answer within 15 seconds.');
  });
}

/** Cuts the middle of the map, where the fences lie, into 36 squares, and counts those with no trace of a fence's blue. */
async function blankSquares(page): Promise<number> {
  const { x, y, width, height } = await page.locator('.overlay').boundingBox();
  const side = 0.6 * Math.min(width, height);
  const clip = { x: x + (width - side) / 2, y: y + (height - side) / 2, width: side, height: side };
  const picture = await decode(page, await page.screenshot({ clip }));
  const square = (pixel, size) => Math.floor((6 * pixel) / size);
  const withFences = new Set();
  for (let at = 0; at < picture.width * picture.height; at++) {
    if (picture.data[4 * at + 2] - picture.data[4 * at] > 50)
      withFences.add(
        `${square(at % picture.width, picture.width)} ${square(at / picture.width, picture.height)}`,
      );
  }
  return 36 - withFences.size;
}
