import { afterAll, beforeAll, expect, it } from 'vitest';
import { PALETTES } from '../../pipeline/web/map/palette.ts';
import { type Deploy, startServer } from '../harness.ts';
import { startTwilioReceiver } from '../receivers/twilio.ts';
import { clickMap, HOME, ownerWithVan, POLL, painted, press, row, see } from './browser.ts';

/** The main job, on either runtime. */
export function tetherContract(deploy: Deploy, openMap) {
  let server;
  let twilio;
  beforeAll(async () => {
    twilio = await startTwilioReceiver();
    server = await startServer({ ...deploy(), ...twilio.variables });
  });
  afterAll(() => Promise.all([server?.remove(), twilio?.stop()]));

  it('tethers a vehicle, shows its breach, flies to it and says that the text arrived', async () => {
    const { client, vehicleId } = await ownerWithVan(server, 'acme');
    const page = await openMap(client);
    expect(page.url()).toBe(`${server.url}/#/alerts`);
    await expect.poll(async () => (await painted(page, PALETTES.light.live)).count, POLL).toBeGreaterThan(10);

    await clickMap(page, 0, 0);
    await page.getByLabel('Distance (m)').fill('200');
    await page.getByLabel('Phone number').fill('555');
    await press(page, 'Tether here');
    expect(await page.getByRole('alert').textContent()).toMatch(/^“Phone number” must be/);
    await page.getByLabel('Phone number').fill('+15125550100');
    await press(page, 'Tether here');
    await see(page, 'Tethered within 200 m');
    await press(page, 'Back');

    await client.post('/v1/positions', { vehicleId, ...HOME, longitude: HOME.longitude + 0.1 });
    await see(page, 'Breached its tether');
    expect((await painted(page, PALETTES.light.breaching)).count).toBe(0);
    await row(page, 'Breached its tether').click();
    await see(page, 'Delivered');
    expect(twilio.texts.map(({ To }) => To)).toEqual(['+15125550100']);

    await press(page, 'Vehicles');
    await row(page, 'In breach').waitFor();
    const { width } = await page.locator('.overlay').boundingBox();
    await expect
      .poll(async () => Math.abs((await painted(page, PALETTES.light.breaching)).meanX - width / 2), POLL)
      .toBeLessThan(8);
  });
}
