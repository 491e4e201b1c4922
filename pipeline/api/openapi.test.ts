import { expect, it } from 'vitest';
import { startDriver } from '../../test/driver.ts';
import { readSettings } from '../app/read-settings.ts';

const APP = 'https://app.example.com';

it('gives each operation an id of its own, uses every named schema, and describes the webhook', async () => {
  const document = await (await startDriver({ workers: [] })).get('/openapi.json');
  const ids = Object.values(document.paths).flatMap((path) =>
    Object.values(path).map(({ operationId }) => operationId),
  );
  expect(new Set(ids).size).toBe(ids.length);
  expect(ids).toEqual(
    expect.arrayContaining([
      'listFences',
      'getFence',
      'saveFence',
      'deleteFences',
      'acceptOrder',
      'retryDelivery',
      'streamAlerts',
    ]),
  );
  const used = [...JSON.stringify(document).matchAll(/#\/components\/schemas\/(\w+)/g)].map(
    ([, name]) => name,
  );
  expect([...new Set(used)].sort()).toEqual(Object.keys(document.components.schemas).sort());
  expect(document.components.schemas.Alert.properties).toHaveProperty('vehicleId');
  expect(JSON.stringify(document.webhooks.alert.post.requestBody)).toContain('AlertWebhook');
});

it('lets in only the origins that are named, and none by default', async () => {
  const allowed = async (driver, origin, method, path, key = driver.key) => {
    const headers = { origin, authorization: `Bearer ${key}`, 'access-control-request-method': 'PUT' };
    const response = await fetch(driver.url + path, { method, headers });
    await response.body?.cancel();
    return [response.status, response.headers.get('access-control-allow-origin')];
  };
  expect(await allowed(await startDriver({ workers: [] }), APP, 'GET', '/v1/fences')).toEqual([200, null]);
  const driver = await startDriver({
    workers: [],
    options: { corsOrigins: `${APP.toUpperCase()}/,http://localhost:5173` },
  });
  expect(await allowed(driver, APP, 'OPTIONS', '/v1/fences/a', '')).toEqual([204, APP]);
  expect(await allowed(driver, APP, 'GET', '/v1/alerts/stream')).toEqual([200, APP]);
  expect(await allowed(driver, APP, 'GET', '/v1/fences', 'wrong')).toEqual([401, APP]);
  expect(await allowed(driver, 'https://other.example.com', 'GET', '/v1/fences')).toEqual([200, null]);
  expect(() => readSettings({ corsOrigins: 'app.example.com' })).toThrow(/origins with no path/);
});
