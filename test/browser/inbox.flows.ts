import { expect, it } from 'vitest';
import { circleAt, HOME, ownerWithVan, POLL, press, row, see, titles } from './browser.ts';

export function inboxFlows(server, openMap) {
  it('keeps breaches and alarms until they are taken, and says who took each', async () => {
    const { client, vehicleId } = await ownerWithVan(server(), 'desk');
    const night = await server().withKey({ role: 'owner', owner: 'desk', name: 'Night shift' });
    const page = await openMap(night);
    await page.getByRole('radio', { name: 'Inbox' }).check();
    await see(page, 'Nothing is waiting');
    await client.post('/v1/fences', [
      ...['Quarry', 'Beach'].map((name) => ({ name, rule: 'keep-out', ...circleAt(HOME, 100) })),
      { name: 'Town', alarms: true, ...circleAt(HOME, 900) },
    ]);
    await client.post('/v1/positions', { vehicleId, ...HOME, attributes: { alarm: 'sos' } });
    await see(page, 'Inbox (3)');

    await row(page, 'Breached Quarry').getByText('Blue van').click();
    await page.getByLabel('Note', { exact: true }).fill('Rang the driver');
    await press(page, 'Acknowledge');
    await see(page, /By Night shift.*Rang the driver/s);
    await press(page, 'Back');
    await row(page, 'Alarm in Town').getByRole('button', { name: 'Acknowledge with no note' }).click();
    await page.mouse.move(0, 0);
    await expect.poll(() => titles(page, 'Inbox'), POLL).toHaveLength(1);

    await row(page, 'Breached Beach').getByText('Blue van').click();
    await page.getByLabel('Note', { exact: true }).fill('Mine');
    const [waiting] = await client.all('/v1/alerts?type=breach&acknowledged=false');
    await server().post(`/v1/alerts/${waiting.id}/acknowledge`);
    await see(page, 'your note was not saved: Mine');
    await press(page, 'Back');
    await see(page, 'Nothing is waiting');
    await page.getByLabel('Which alerts').selectOption('taken');
    await see(page, 'Taken by Night shift: Rang the driver');
    await see(page, 'Taken by admin');
  });

  it("gives the limit that was passed, and does not deny an admin's messages", async () => {
    const { client, vehicleId } = await ownerWithVan(server(), 'limits');
    await client.post('/v1/positions', { vehicleId, ...HOME, speed: 0 });
    await server().settle();
    await server().post('/v1/fences', {
      name: 'School',
      vehicles: [vehicleId],
      speedLimitKmh: 20,
      dwellSeconds: 1,
      silentSeconds: 2,
      notify: [{ sms: '+15125550100' }],
      ...circleAt(HOME, 100),
    });
    await client.post('/v1/positions', [
      { vehicleId, ...HOME, speed: 20.4 },
      { vehicleId, ...HOME, speed: 0, timestamp: Date.now() + 1500 },
    ]);
    const page = await openMap(client);
    await row(page, 'Lingering in School').getByText('Over the limit of 1 s').waitFor();
    await row(page, 'Went silent in School').getByText('Over the limit of 2 s').waitFor();
    await row(page, '20.4 km/h, limit 20 km/h').click();
    await see(page, 'only an admin sees whom it told');
  });
}
