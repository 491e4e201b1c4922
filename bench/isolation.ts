import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { ClusterDeployment } from './cluster-deployment.ts';
import { Fenceline, type Variables } from './fenceline.ts';
import { addFleet, HEAVY_OWNERS } from './heavy-owners.ts';
import { type BenchSetup, report, timeMs, whole } from './setup.ts';
import { circleAt } from './workloads.ts';

const PROBE_INTERVAL_MS = 100;
/** The heavy owner's alerts and messages go on after its requests are answered. */
const AFTERMATH_MS = 3000;
const GIVE_UP_MS = 30_000;
const HOME = { latitude: 47.1, longitude: 9.2 };
const OUTSIDE = { latitude: 47.1002, longitude: 9.2 };

/** Beside each kind of heavy owner, the longest that another owner waits for a webhook, and for a list of alerts. */
export async function benchIsolation({ scale }: BenchSetup): Promise<void> {
  report('Beside', 'From position to webhook, worst', 'Listing alerts, worst');
  for (const name of Object.keys(HEAVY_OWNERS)) await timeBeside(name, scale);
}

export async function benchClusterIsolation({ scale }: BenchSetup): Promise<void> {
  for (const name of Object.keys(HEAVY_OWNERS))
    await ClusterDeployment.use(({ variables }) => timeBeside(name, scale, variables));
}

async function timeBeside(name: string, scale: number, cluster?: Variables): Promise<void> {
  const receiver = createServer((request, response) => {
    if (request.url === '/light') receiver.emit('light');
    if (!request.url?.startsWith('/hang')) response.end();
  }).listen(0, '127.0.0.1');
  await once(receiver, 'listening');
  const host = `127.0.0.1:${(receiver.address() as AddressInfo).port}`;
  await Fenceline.use(
    async (server) => {
      const { client } = server;
      await client.request('PUT', '/v1/vehicles/car', { owner: 'light' });
      const notify = [{ webhook: `http://${host}/light` }];
      await client.request('POST', '/v1/fences?owner=light', [{ ...circleAt('home', HOME, 10), notify }]);
      await client.request('POST', '/v1/positions', { vehicleId: 'car', ...OUTSIDE });
      await addFleet(server);
      let isHome = false;
      function cross(): Promise<unknown> {
        isHome = !isHome;
        const arrival = once(receiver, 'light', { signal: AbortSignal.timeout(GIVE_UP_MS) });
        return Promise.all([
          arrival,
          client.request('POST', '/v1/positions', { vehicleId: 'car', ...(isHome ? HOME : OUTSIDE) }),
        ]);
      }
      const list = (): Promise<unknown> => server.get('/v1/alerts?owner=light');
      const work = await HEAVY_OWNERS[name]({ server, receiverUrl: `http://${host}`, scale });
      await server.settle();
      await cross().then(list);

      const working = work().then(() => sleep(AFTERMATH_MS));
      const worstMs = await Promise.all([worstDuring(working, cross), worstDuring(working, list)]);
      report(name, ...worstMs.map((elapsedMs) => `${whole(elapsedMs)} ms`));
      receiver.close().closeAllConnections();
    },
    { ...cluster, FENCELINE_WEBHOOK_ALLOW: host },
  );
}

async function worstDuring(working: Promise<unknown>, probe: () => Promise<unknown>): Promise<number> {
  const over = working.then(() => true);
  let worstMs = 0;
  do worstMs = Math.max(worstMs, await timeMs(probe));
  while (!(await Promise.race([over, sleep(PROBE_INTERVAL_MS, false)])));
  return worstMs;
}
