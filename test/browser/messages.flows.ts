import { afterAll, beforeAll, expect, it } from 'vitest';
import { startServer } from '../harness.ts';
import { startWebhookReceiver } from '../receivers/webhook.ts';
import { circleAt, HOME, ownerWithVan, press, row, see } from './browser.ts';

export function messageFlows(openMap) {
  let server;
  let receiver;
  beforeAll(async () => {
    receiver = await startWebhookReceiver();
    server = await startServer(receiver.variables);
  });
  afterAll(() => Promise.all([server?.remove(), receiver?.stop()]));

  it("sends a trial of an owner's saved webhook with its signature and password", async () => {
    const { client } = await ownerWithVan(server, 'trying');
    const webhook = `${receiver.url.replace('//', '//me:hush@')}/trial`;
    const notify = [{ webhook, secret: 'whsec_c2VjcmV0LW9mLXRoZS1ob29rLTEyMzQ1Ng==' }];
    await client.put('/v1/fences/yard', { name: 'Yard', ...circleAt(HOME, 50), notify });
    const page = await openMap(server);
    await press(page, 'Fences');
    await row(page, 'Yard').click();
    await press(page, 'Edit');
    await press(page, 'Send a trial message');
    await see(page, 'Trial: delivered.');
    expect(receiver.requests).toMatchObject([
      {
        headers: {
          authorization: `Basic ${btoa('me:hush')}`,
          'webhook-signature': expect.stringMatching(/^v1,/),
        },
      },
    ]);
  });

  it('shows an MQTT destination, and keeps it through an edit', async () => {
    const { client } = await ownerWithVan(server, 'publishing');
    const notify = [{ mqtt: 'depot/gate', types: ['enter'] }];
    await client.put('/v1/fences/gate', { name: 'Gate', ...circleAt(HOME, 50), notify });
    const page = await openMap(client);
    await press(page, 'Fences');
    await row(page, 'Gate').click();
    await see(page, 'MQTT: depot/gate');
    await press(page, 'Edit');
    await page.getByLabel('MQTT topic').fill('depot/door');
    await press(page, 'Save fence');
    await see(page, 'MQTT: depot/door');
    expect((await client.get('/v1/fences/gate')).notify).toEqual([{ mqtt: 'depot/door', types: ['enter'] }]);
  });

  it('cancels a message that is still being sent', async () => {
    receiver.answer = () => ({ status: 503 });
    const { client, vehicleId } = await ownerWithVan(server, 'cancelling');
    await client.post('/v1/fences', {
      vehicleId,
      distance: 100,
      notify: [{ webhook: `${receiver.url}/down` }],
    });
    const page = await openMap(client);
    await client.post('/v1/positions', { vehicleId, ...HOME, longitude: HOME.longitude + 0.01 });
    await row(page, 'Breached its tether').click();
    await see(page, 'Sending');
    await press(page, 'Cancel');
    await see(page, 'Cancelled');
    expect(await client.all('/v1/deliveries')).toMatchObject([{ status: 'cancelled' }]);
  });
}
