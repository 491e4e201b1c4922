import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, it, onTestFinished } from 'vitest';
import { startDriver } from '../../test/driver.ts';
import { Fenceline, FencelineError, verifyWebhook } from './index.ts';

const YARD = { geometry: { type: 'Point', coordinates: [9.2, 47.1] }, radiusMeters: 200 };
const at = (vehicleId, minutesAgo, latitude) => ({
  vehicleId,
  timestamp: new Date(Date.now() - minutesAgo * 60_000),
  latitude,
  longitude: 9.2,
});
const visit = (vehicleId) => [at(vehicleId, 9, 47.11), at(vehicleId, 6, 47.1), at(vehicleId, 3, 47.11)];

async function listen(handle) {
  const server = createServer(handle).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

async function start(options = {}) {
  const driver = await startDriver({ options });
  return { driver, client: new Fenceline({ url: `${driver.url}/`, key: driver.key }) };
}

it('saves, sends, and reads lists page after page', async () => {
  const { driver, client } = await start();
  await client.saveFence('yard/1 ?', YARD);
  expect(await client.sendPositions(['a', 'b,1', 'c'].flatMap(visit))).toMatchObject({ accepted: 9 });
  expect((await client.sendPositions(at('a', 1, 91))).rejected).toHaveLength(1);
  await driver.advance();
  const list = client.alerts({ vehicleId: ['a', 'b,1'], type: 'exit', limit: 1 });
  const alerts = await list.all();
  expect(alerts.map(({ vehicleId, fenceId }) => [vehicleId, fenceId])).toEqual([
    ['a', 'yard/1 ?'],
    ['b,1', 'yard/1 ?'],
  ]);
  expect((await list.page((await list.page()).next)).items).toEqual([alerts[1]]);
  expect((await client.acknowledge(alerts[0].id, 'Seen')).note).toBe('Seen');
  expect((await client.visits().csv()).trim().split('\n')).toHaveLength(4);
  expect(await client.deleteFence('yard/1 ?')).toBeUndefined();
  await expect(client.fence('yard/1 ?')).rejects.toMatchObject({
    status: 404,
    message: expect.stringContaining('yard/1'),
  });
});

it('streams each alert once across a lost connection, and throws for a bad key', async () => {
  const { driver, client } = await start();
  await client.saveFence('yard', YARD);
  const lost = [];
  const address = await listen(async (request, response) => {
    lost.push(response);
    const answer = await fetch(driver.url + request.url, { headers: request.headers });
    response.writeHead(answer.status, { 'content-type': answer.headers.get('content-type') });
    try {
      for await (const bytes of answer.body) response.write(bytes);
    } catch {}
    response.end();
  });
  let opened = 0;
  const onOpen = () => opened++ === 0 && client.sendPositions(visit('a'));
  const seen = [];
  for await (const alert of new Fenceline({ url: `http://${address}`, key: driver.key }).streamAlerts(
    {},
    { onOpen },
  )) {
    if (seen.push(`${alert.vehicleId} ${alert.type}`) === 4) break;
    if (seen.length > 1) continue;
    lost[0].destroy();
    await client.sendPositions(visit('b'));
  }
  expect([seen, opened]).toEqual([['a enter', 'a exit', 'b enter', 'b exit'], 2]);
  await expect(new Fenceline({ url: driver.url, key: 'wrong' }).streamAlerts().next()).rejects.toMatchObject({
    status: 401,
  });
});

it.each(['whsec_c2VjcmV0c2VjcmV0c2VjcmV0c2VjcmV0', 'a pass phrase, not base64!'])(
  'checks a webhook signed with %s',
  async (secret) => {
    const received = [];
    const address = await listen(async (request, response) => {
      received.push([Buffer.concat(await request.toArray()), request.headers]);
      response.end();
    });
    const { driver, client } = await start({ webhookAllow: address });
    await client.saveFence('yard', {
      ...YARD,
      notify: [{ webhook: `http://${address}`, secret, types: ['enter'] }],
    });
    await driver.advance(600);
    await client.sendPositions(visit('a'));
    await driver.advance();
    const [[body, headers]] = received;
    expect(verifyWebhook(secret, body, headers)).toMatchObject({ type: 'enter', vehicleId: 'a' });
    expect(verifyWebhook(secret, String(body), new Headers(headers)).type).toBe('enter');
    expect(() => verifyWebhook(secret, String(body).replace('"a"', '"b"'), headers)).toThrow(/signature/);
  },
);

it('repeats a call after a 503 only if that is safe, and any call after a 429', async () => {
  const statuses = [];
  const address = await listen((_request, response) =>
    response
      .writeHead(statuses.shift() ?? 200, { 'content-type': 'application/json', 'retry-after': '0.001' })
      .end('{}'),
  );
  const client = new Fenceline({ url: `http://${address}`, key: 'key' });
  statuses.push(503, 429);
  expect(await client.sendPositions([])).toEqual({});
  statuses.push(429, 503);
  await expect(client.createKey({ role: 'viewer' })).rejects.toBeInstanceOf(FencelineError);
  expect(statuses).toEqual([]);
});
