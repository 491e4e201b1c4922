import { once } from 'node:events';
import { get, request as httpRequest } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { LIMITS } from '../../schemas/limits.ts';
import { ADMIN_KEY, type Deploy, eventually, startServer } from '../harness.ts';
import { CENTER, circle, iso, place } from '../scenario.ts';
import { followStream } from './follow-stream.ts';
import { IS_LONG_FORM } from './kills.ts';
import { canReadUsage, usageOf } from './process-usage.ts';

const WAVE_COUNT = IS_LONG_FORM ? 5 : 3;
/** What a process holds of the requests under way. */
const HELD_BYTES = 4 * LIMITS.bodyBytes;

/** Clients that send too much, read too little, or are in mid-request when the server stops. */
export function pressureContract(deploy: Deploy) {
  async function start(environment = {}) {
    const server = await startServer({ ...deploy(), ...environment });
    onTestFinished(() => server.remove());
    return server;
  }

  test('SIGTERM under load exits with 0, and keeps exactly what it acknowledged', async () => {
    const server = await start();
    await server.post('/v1/fences', circle());
    const stream = await server.stream('/v1/alerts/stream');
    let acknowledged = 0;
    const senders = Array.from({ length: 8 }, async (_, sender) => {
      for (let request = 0; request < 500; request++) {
        const positions = Array.from({ length: 20 }, (_, index) => {
          return { vehicleId: `${sender}-${request}-${index}`, ...CENTER };
        });
        const answer = await server.request('POST', '/v1/positions', positions).catch(() => undefined);
        if (answer?.status !== 202) return;
        acknowledged += answer.body.accepted;
      }
    });
    await eventually(() => acknowledged > 1000);
    expect(await server.stop('SIGTERM')).toBe(0);
    await Promise.all([...senders, stream.ended]);
    await server.start();
    expect(await server.settle()).toMatchObject({ positions: acknowledged, alerts: acknowledged });
  });

  test.skipIf(!canReadUsage)(
    'ten times the load that it takes gets 429s, and memory stays flat',
    { timeout: 240_000 },
    async () => {
      const server = await start({ NODE_OPTIONS: '--max-old-space-size=512' });
      await server.post('/v1/fences', circle());
      const point = place(2000);
      // The same few positions over and over: each is read and logged, and no history grows to blur the measure.
      const positions = Array.from({ length: 40_000 }, (_, index) => {
        return { vehicleId: `van-${index % 1000}`, ...point, timestamp: iso(0) };
      });
      const body = Buffer.from(JSON.stringify(positions));
      const peaks = [];
      for (let wave = 0; wave < WAVE_COUNT; wave++) {
        const answers = await sendTogether(server, body, Math.ceil((10 * HELD_BYTES) / body.length));
        expect(new Set(answers)).toEqual(new Set(['202', '429, retry after 1']));
        await server.settle();
        peaks.push(usageOf(server).peakMebibytes);
      }
      expect(peaks.at(-1)).toBeLessThan(Math.min(1024, 1.25 * peaks[1]));
      await server.post('/v1/positions', { vehicleId: 'after', ...CENTER });
      expect(await server.settle()).toMatchObject({ positions: 1001, alerts: 1 });
    },
  );

  test('a stream reader that stops reading is cut off, holds up no other, and can resume', async () => {
    const server = await start();
    // Long names make enough bytes to fill every buffer on the way.
    await server.post('/v1/fences', circle({ name: 'n'.repeat(1000) }));
    const vehicles = Array.from({ length: 12_000 }, (_, index) => `van-${index}`);
    const keen = await server.stream('/v1/alerts/stream');
    const headers = { authorization: `Bearer ${ADMIN_KEY}` };
    const [stalled] = await once(get(`${server.url}/v1/alerts/stream`, { headers }), 'response');
    await server.post(
      '/v1/positions',
      vehicles.map((vehicleId) => ({ vehicleId, ...CENTER })),
    );
    await eventually(() => keen.events.length === vehicles.length);
    keen.close();
    // A reader cannot see that it was cut off without reading, so this waits out the 10 s that it is given.
    await sleep(11_500);

    let text = '';
    stalled.setEncoding('utf8').on('data', (part) => {
      text += part;
    });
    await expect(once(stalled, 'end')).rejects.toThrow('aborted');
    const got = [...text.matchAll(/id: (.*)\ndata: (.*)\n\n/g)];
    expect(got.length).toBeLessThan(vehicles.length);
    const rest = followStream([server], '/v1/alerts/stream', got.at(-1)[1]);
    onTestFinished(rest.close);
    await eventually(() => got.length + rest.items().length >= vehicles.length);
    const alerts = [...got.map(([, , data]) => JSON.parse(data)), ...rest.items()];
    expect(alerts.map(({ vehicleId }) => vehicleId).sort()).toEqual(vehicles.toSorted());
  });
}

/**
 * The bodies follow once most requests have been refused, so all are under way at once however fast the server is.
 * It does without `fetch`, which would copy the body for each.
 */
async function sendTogether({ url, key }, body: Buffer, count: number) {
  const headers = { authorization: `Bearer ${key}`, 'content-length': body.length };
  const answers = [];
  const requests = Array.from({ length: count }, () => {
    const request = httpRequest(`${url}/v1/positions`, { method: 'POST', headers }, (response) => {
      const retryAfter = response.resume().headers['retry-after'];
      answers.push(`${response.statusCode}${retryAfter ? `, retry after ${retryAfter}` : ''}`);
    });
    request.flushHeaders();
    return request;
  });
  await eventually(() => answers.length >= 0.9 * count - 1);
  await Promise.all(requests.map((request) => once(request.end(body), 'finish')));
  await eventually(() => answers.length === count, 120_000);
  return answers;
}
