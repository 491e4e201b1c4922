import { once } from 'node:events';
import { Agent, request as httpRequest } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { LIMITS } from '../../schemas/limits.ts';
import { type Deploy, eventually, startServer } from '../harness.ts';
import { CENTER, circle, iso, place } from '../scenario.ts';
import { IS_LONG_FORM } from './kills.ts';
import { canReadUsage, usageOf } from './process-usage.ts';

const OVERLOAD = 10;
const ANSWERS = new Set(['202', '429, retry after 1']);
const MOST_MEBIBYTES = 1024;
/** What garbage that awaits collection can add to a level memory. */
const ALLOWED_RISE = 1.25;
const WAVE_COUNT = IS_LONG_FORM ? 5 : 3;
/** What a process holds of the requests under way. */
const HELD_BYTES = 4 * LIMITS.bodyBytes;
const VEHICLE_COUNT = 20_000;
const CONNECTION_COUNT = 300;
const LASTING_LIMIT_MS = 1_500_000;

/** Clients that send ten times what is taken. The lasting overload ends after `acceptedRequests`. */
export function overloadContract(deploy: Deploy, acceptedRequests: number) {
  async function start() {
    const server = await startServer({ ...deploy(), NODE_OPTIONS: '--max-old-space-size=512' });
    onTestFinished(() => server.remove());
    return server;
  }

  describe.skipIf(!canReadUsage)('a tenfold overload gets 429s, and memory stays flat', () => {
    test('in bursts', { timeout: 240_000 }, async () => {
      const server = await start();
      await server.post('/v1/fences', circle());
      const point = place(2000);
      // The same few positions over and over: each is read and logged, and no history grows to blur the measure.
      const positions = Array.from({ length: 40_000 }, (_, index) => {
        return { vehicleId: `van-${index % 1000}`, ...point, timestamp: iso(0) };
      });
      const body = Buffer.from(JSON.stringify(positions));
      const peaks = [];
      for (let wave = 0; wave < WAVE_COUNT; wave++) {
        const answers = await sendTogether(server, body, Math.ceil((OVERLOAD * HELD_BYTES) / body.length));
        expect(new Set(answers)).toEqual(ANSWERS);
        await server.settle();
        peaks.push(usageOf(server).peakMebibytes);
      }
      expect(peaks.at(-1)).toBeLessThan(Math.min(MOST_MEBIBYTES, ALLOWED_RISE * peaks[1]));
      await server.post('/v1/positions', { vehicleId: 'after', ...CENTER });
      expect(await server.settle()).toMatchObject({ positions: 1001, alerts: 1 });
    });

    test('when it lasts, and all that is acknowledged is stored', { timeout: LASTING_LIMIT_MS }, async () => {
      const server = await start();
      // Each position is inside them all, so that judging is the limit, and not this test's own sending.
      const fences = Array.from({ length: 10 }, (_, index) => circle({ id: `ring-${index}` }));
      await server.post('/v1/fences', fences);
      const positions = Array.from({ length: VEHICLE_COUNT }, (_, index) => {
        return { vehicleId: `van-${index}`, ...CENTER };
      });
      const body = Buffer.from(JSON.stringify(positions));

      const { answers, residents } = await sendUntilAccepted(server, body, acceptedRequests);
      expect(answers.length).toBeGreaterThanOrEqual(OVERLOAD * acceptedRequests);
      expect(new Set(answers)).toEqual(ANSWERS);
      const peaks = peakOfEachQuarter(residents);
      expect(peaks[3]).toBeLessThan(ALLOWED_RISE * peaks[1]);
      // A cluster has most of the work still to do when the sending ends, so the peak is read after that.
      const status = await server.settle(LASTING_LIMIT_MS);
      expect(usageOf(server).peakMebibytes).toBeLessThan(MOST_MEBIBYTES);
      expect(status).toMatchObject({
        positions: residents.length * VEHICLE_COUNT,
        alerts: fences.length * VEHICLE_COUNT,
      });
    });
  });
}

/** The bodies follow once most requests have been refused, so all are under way at once however fast the server is. */
async function sendTogether(server, body: Buffer, count: number) {
  const answers = [];
  const requests = Array.from({ length: count }, () => {
    const { request, answer } = openRequest(server, body);
    answer.then((text) => answers.push(text));
    request.flushHeaders();
    return request;
  });
  await eventually(() => answers.length >= 0.9 * count - 1);
  await Promise.all(requests.map((request) => once(request.end(body), 'finish')));
  await eventually(() => answers.length === count, 120_000);
  return answers;
}

/** `residents` has the server's memory at each acceptance. */
async function sendUntilAccepted(server, body: Buffer, acceptedCount: number) {
  // It drops an idle connection well before the server's 72 s, so that none is reused just as the server closes it.
  const agent = new Agent({ keepAlive: true, maxFreeSockets: CONNECTION_COUNT, timeout: 40_000 });
  onTestFinished(() => agent.destroy());
  function send(bytes: Buffer) {
    const { request, answer } = openRequest(server, bytes, agent);
    request.end(bytes);
    return answer;
  }
  // Opened first: a busy server accepts connections slowly, which would leave the load waiting in the kernel.
  const connections = Array.from({ length: CONNECTION_COUNT });
  await Promise.all(connections.map(() => send(Buffer.from('[]'))));

  const [answers, residents] = [[], []];
  let offered = 0;
  async function keepSending() {
    while (residents.length < acceptedCount) {
      if (offered > answers.length && offered >= OVERLOAD * (residents.length + CONNECTION_COUNT / 2)) {
        await sleep(50);
        continue;
      }
      offered++;
      const answer = await send(body);
      answers.push(answer);
      if (answer === '202') residents.push(usageOf(server).residentMebibytes);
    }
  }
  await Promise.all(connections.map(keepSending));
  return { answers, residents };
}

/** It does without `fetch`, which would copy the body for each request. */
function openRequest({ url, key }, body: Buffer, agent?: Agent) {
  const headers = { authorization: `Bearer ${key}`, 'content-length': body.length };
  const request = httpRequest(`${url}/v1/positions`, { method: 'POST', agent, headers });
  const answer = once(request, 'response').then(([response]) => {
    const retryAfter = response.resume().headers['retry-after'];
    return `${response.statusCode}${retryAfter ? `, retry after ${retryAfter}` : ''}`;
  });
  return { request, answer };
}

function peakOfEachQuarter(values: number[]) {
  const quarter = values.length / 4;
  return [0, 1, 2, 3].map((index) => Math.max(...values.slice(index * quarter, (index + 1) * quarter)));
}
