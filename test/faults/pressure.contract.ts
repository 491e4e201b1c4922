import { once } from 'node:events';
import { get } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { ADMIN_KEY, type Deploy, eventually, startServer } from '../harness.ts';
import { CENTER, circle } from '../scenario.ts';
import { followStream } from './follow-stream.ts';

/** Clients that read too little, or are in mid-request when the server stops. */
export function pressureContract(deploy: Deploy) {
  async function start() {
    const server = await startServer(deploy());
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
