import { Agent, request as httpRequest } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { embedded, startServer } from '../harness.ts';
import { CENTER, circle } from '../scenario.ts';
import { IS_LONG_FORM } from './kills.ts';
import { canReadUsage, usageOf } from './process-usage.ts';

const VEHICLE_COUNT = 20_000;
/** Several times the backlog that the server allows itself. */
const ACCEPTED_REQUESTS = IS_LONG_FORM ? 1200 : 400;
const CONNECTION_COUNT = 300;
const OVERLOAD = 10;

test.skipIf(!canReadUsage)(
  'a lasting tenfold overload gets 429s in flat memory, and all that is acknowledged is stored',
  { timeout: 900_000 },
  async () => {
    const server = await startServer({ ...embedded(), NODE_OPTIONS: '--max-old-space-size=512' });
    onTestFinished(() => server.remove());
    // Each position is inside them all, so that judging is the limit, and not this test's own sending.
    const fences = Array.from({ length: 10 }, (_, index) => circle({ id: `ring-${index}` }));
    await server.post('/v1/fences', fences);
    const positions = Array.from({ length: VEHICLE_COUNT }, (_, index) => {
      return { vehicleId: `van-${index}`, ...CENTER };
    });
    const body = Buffer.from(JSON.stringify(positions));

    // Opened first: a busy server accepts connections slowly, which would leave the load waiting in the kernel.
    const agent = new Agent({ keepAlive: true, maxFreeSockets: CONNECTION_COUNT });
    onTestFinished(() => agent.destroy());
    const connections = Array.from({ length: CONNECTION_COUNT });
    await Promise.all(connections.map(() => send(server, agent, Buffer.from('[]'))));

    const answers = new Map();
    const residents = [];
    let [offered, underWay] = [0, 0];
    async function keepSending() {
      while (residents.length < ACCEPTED_REQUESTS) {
        if (underWay > 0 && offered >= OVERLOAD * (residents.length + CONNECTION_COUNT / 2)) {
          await sleep(50);
          continue;
        }
        offered++;
        underWay++;
        const answer = await send(server, agent, body);
        underWay--;
        answers.set(answer, (answers.get(answer) ?? 0) + 1);
        if (answer === '202') residents.push(usageOf(server).residentMebibytes);
      }
    }
    await Promise.all(connections.map(keepSending));

    expect(offered).toBeGreaterThanOrEqual(OVERLOAD * ACCEPTED_REQUESTS);
    expect([...answers.keys()].sort()).toEqual(['202', '429, retry after 1']);
    const peakOf = (quarter) =>
      Math.max(...residents.slice((quarter * residents.length) / 4, ((quarter + 1) * residents.length) / 4));
    expect(peakOf(3)).toBeLessThan(Math.min(1024, 1.25 * peakOf(1)));
    expect(await server.settle()).toMatchObject({
      positions: answers.get('202') * VEHICLE_COUNT,
      alerts: fences.length * VEHICLE_COUNT,
    });
  },
);

function send({ url, key }, agent: Agent, body: Buffer): Promise<string> {
  const options = { method: 'POST', agent, headers: { authorization: `Bearer ${key}` } };
  return new Promise((resolve, reject) => {
    const request = httpRequest(`${url}/v1/positions`, options, (response) => {
      const retryAfter = response.resume().headers['retry-after'];
      resolve(`${response.statusCode}${retryAfter ? `, retry after ${retryAfter}` : ''}`);
    });
    request.on('error', reject).end(body);
  });
}
