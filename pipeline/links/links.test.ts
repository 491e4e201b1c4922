import { Registry } from 'prom-client';
import { expect, it, vi } from 'vitest';
import { LINK_LIMITS } from '../../schemas/link.ts';
import { Client } from '../../test/client.ts';
import { startDriver } from '../../test/driver.ts';
import { CENTER } from '../../test/scenario.ts';
import { createApi } from '../api/create-api.ts';
import { dropEndedLinks } from './link-life.ts';
import { createLink } from './links.ts';
import { saveLinks } from './storage/link-rows.ts';

const inSeconds = (seconds) => new Date(Date.now() + seconds * 1000).toISOString();

async function start() {
  const driver = await startDriver();
  await driver.post('/v1/vehicles', [
    { vehicleId: 'blue-van', owner: 'acme' },
    { vehicleId: 'red-van', owner: 'rival' },
  ]);
  const { store } = driver.context.runtime;
  const stored = async () =>
    (
      await Promise.all(['links', 'link-index'].map((table) => store.scan(table, { prefix: '', limit: 100 })))
    ).flat();
  return { driver, store, stored };
}

it('ends a link when it expires, and then cleans it away', async () => {
  const { driver, stored } = await start();
  const { token } = await driver.post('/v1/links', { vehicleId: 'blue-van', expiresAt: inSeconds(600) });
  const status = async () => (await new Client(driver.url, token).request('GET', '/follow/position')).status;
  await dropEndedLinks(driver.context);
  expect(await status()).toBe(200);
  await driver.advance(600);
  expect(await status()).toBe(404);
  // A server cleans when it starts to listen.
  const another = await createApi({ ...driver.context, metrics: new Registry() });
  await another.listen({ host: '127.0.0.1', port: 0 });
  await vi.waitFor(async () => expect(await stored()).toEqual([]), 30_000);
  await another.close();
});

it('lets no link outlast the key that makes it', async () => {
  const { driver } = await start();
  const maker = { role: 'owner', owner: 'acme', expiresAt: inSeconds(600) };
  const share = (fields) => createLink(driver.context, maker, { vehicleId: 'blue-van', ...fields });
  expect((await share({})).expiresAt).toBe(maker.expiresAt);
  await expect(share({ expiresAt: inSeconds(700) })).rejects.toThrow(/when your own key expires/);
});

it("stores no token, and nothing of an erased vehicle, even in an earlier owner's links", async () => {
  const { driver, stored } = await start();
  await driver.post('/v1/positions', { vehicleId: 'blue-van', ...CENTER, available: true });
  await driver.post('/v1/orders', { orderId: 'pizza', ...CENTER });
  const ofOrder = await driver.post('/v1/links', { orderId: 'pizza' });
  const { token } = await driver.post('/v1/links', { vehicleId: 'blue-van' });
  expect(JSON.stringify(await stored())).toContain('blue-van');
  expect(JSON.stringify(await stored())).not.toContain(token.slice(3));
  await driver.put('/v1/vehicles/blue-van', { owner: 'rival' });
  await (await driver.withKey({ role: 'owner', owner: 'rival' })).delete('/v1/vehicles/blue-van');
  expect(JSON.stringify(await stored())).not.toContain('blue-van');
  expect(await driver.all('/v1/links')).toMatchObject([{ id: ofOrder.id }]);
});

it("limits each owner's links, and counts none that has ended", async () => {
  const { driver, store } = await start();
  const { tenureSinceMs } = driver.context.catalogue.registration('blue-van');
  const link = {
    vehicleId: 'blue-van',
    owner: 'acme',
    tenureSinceMs,
    createdAt: inSeconds(0),
    expiresAt: inSeconds(600),
  };
  await saveLinks(
    store,
    Array.from({ length: LINK_LIMITS.perOwner - 1 }, (_, id) => ({ ...link, id: String(id) })),
  );
  const share = async (vehicleId) => (await driver.request('POST', '/v1/links', { vehicleId })).status;
  expect([await share('blue-van'), await share('blue-van'), await share('red-van')]).toEqual([201, 413, 201]);
  await driver.advance(600);
  expect(await share('blue-van')).toBe(201);
  expect(await driver.all('/v1/links?owner=acme')).toHaveLength(2);
});

it('gives the whole link if the server knows its public URL', async () => {
  const driver = await startDriver({ options: { publicUrl: 'https://example.com/fleet/' } });
  await driver.put('/v1/vehicles/van', { name: 'Van' });
  const { url, token } = await driver.post('/v1/links', { vehicleId: 'van' });
  expect(url).toBe(`https://example.com/fleet/follow#${token}`);
});
