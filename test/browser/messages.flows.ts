import { afterAll, beforeAll, expect, it } from 'vitest';
import { startServer } from '../harness.ts';
import { startWebhookReceiver } from '../receivers/webhook.ts';
import { circleAt, HOME, ownerWithVan, POLL, press, row, see, titles } from './browser.ts';

const PUBLIC_URL = 'https://fleet.example.com';

export function messageFlows(openMap, deploy) {
  let server;
  let receiver;
  beforeAll(async () => {
    receiver = await startWebhookReceiver();
    server = await startServer({ ...deploy(), ...receiver.variables, FENCELINE_PUBLIC_URL: PUBLIC_URL });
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

  it('finds the messages that have not arrived, and follows the link in one to its alert', async () => {
    receiver.answer = ({ path }) => ({ status: Number(path.slice(1)) || 200 });
    const { client, vehicleId } = await ownerWithVan(server, 'linking');
    const notify = [200, 410, 503].map((status) => ({ webhook: `${receiver.url}/${status}` }));
    await client.post('/v1/fences', { vehicleId, distance: 100, notify });
    await client.post('/v1/positions', { vehicleId, ...HOME, longitude: HOME.longitude + 0.01 });
    const page = await openMap(client);
    await page.getByRole('radio', { name: 'Messages' }).check();
    await row(page, '/200').getByText('Delivered').waitFor();
    await page.getByLabel('Which messages').selectOption('All that have not arrived');
    await row(page, '/410').getByText('Failed', { exact: true }).waitFor();
    await row(page, '/503').getByText('Failing, will retry').waitFor();
    await expect.poll(() => titles(page, 'Messages'), POLL).toHaveLength(2);

    const { message } = JSON.parse(receiver.requests.find(({ path }) => path === '/200').body);
    await page.goto(message.split('\n').at(-1).replace(PUBLIC_URL, server.url));
    await page
      .getByRole('region', { name: 'Blue van' })
      .getByText('Breached its tether', { exact: true })
      .waitFor();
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
    await see(page, 'Failing, will retry');
    await press(page, 'Cancel');
    await see(page, 'Cancelled');
    expect(await client.all('/v1/deliveries')).toMatchObject([{ status: 'cancelled' }]);
  });
}
