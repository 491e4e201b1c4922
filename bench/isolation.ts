import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Alert } from '../schemas/alert.ts';
import type { Page } from '../schemas/query.ts';
import { ClusterDeployment } from './cluster-deployment.ts';
import { Fenceline } from './fenceline.ts';
import { addFleet, HEAVY_OWNERS } from './heavy-owners.ts';
import { type BenchSetup, report, timeMs, whole } from './setup.ts';
import { circleAt } from './workloads.ts';

const PROBE_INTERVAL_MS = 100;
/** The heavy owner's alerts and messages go on after its requests are answered. */
const AFTERMATH_MS = 3000;
const GIVE_UP_MS = 120_000;
const HOME = { latitude: 47.1, longitude: 9.2 };
const OUTSIDE = { latitude: 47.1002, longitude: 9.2 };

const COLUMNS = ['To the webhook', 'To the alert stream', 'Until it is listed', 'A request for a list'];

/** Beside each kind of heavy owner, the longest from another owner's position to its alert, by each way out. */
export async function benchIsolation({ scale }: BenchSetup): Promise<void> {
  report('Beside', ...COLUMNS);
  for (const name of Object.keys(HEAVY_OWNERS)) await timeBeside(name, scale);
}

export async function benchClusterIsolation({ scale }: BenchSetup): Promise<void> {
  report('Beside', ...COLUMNS, 'To the alerts topic');
  for (const name of Object.keys(HEAVY_OWNERS))
    await ClusterDeployment.use((deployment) => timeBeside(name, scale, deployment));
}

/** The longest that any of the car's alerts took to be seen, from the time of its position. */
class Delays {
  worstMs = 0;
  readonly ids = new Set<string>();
  readonly #fromMs = Date.now();

  note({ id, vehicleId, timestamp }: Alert, seenAtMs = Date.now()): void {
    if (vehicleId !== 'car' || Date.parse(timestamp) < this.#fromMs || this.ids.has(id)) return;
    this.ids.add(id);
    this.worstMs = Math.max(this.worstMs, seenAtMs - Date.parse(timestamp));
  }
}

async function timeBeside(name: string, scale: number, cluster?: ClusterDeployment): Promise<void> {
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
      let crossings = 0;
      function cross(): Promise<unknown> {
        const isHome = ++crossings % 2 === 1;
        const arrival = once(receiver, 'light', { signal: AbortSignal.timeout(GIVE_UP_MS) });
        return Promise.all([
          arrival,
          client.request('POST', '/v1/positions', {
            vehicleId: 'car',
            timestamp: Date.now(),
            ...(isHome ? HOME : OUTSIDE),
          }),
        ]);
      }
      const work = await HEAVY_OWNERS[name]({ server, receiverUrl: `http://${host}`, scale });
      await server.settle();
      await cross();
      await server.settle();
      const [streamed, listed, published] = [new Delays(), new Delays(), new Delays()];
      async function list(): Promise<void> {
        const { items } = await server.get<Page<Alert>>('/v1/alerts?owner=light&limit=1000');
        for (const alert of items) listed.note(alert);
      }
      const streaming = new AbortController();
      void (async () => {
        for await (const alert of client.streamAlerts({ owner: 'light' }, streaming)) streamed.note(alert);
      })().catch(() => {});
      await list().then(() => sleep(PROBE_INTERVAL_MS));

      const working = work().then(() => sleep(AFTERMATH_MS));
      const crossing = worstDuring(working, cross);
      const listMs = await worstDuring(
        crossing.then(() => untilAllSeen(listed)),
        list,
      );
      function untilAllSeen({ ids }: Delays): Promise<void> {
        return until(() => ids.size === crossings - 1);
      }
      await untilAllSeen(streamed).finally(() => streaming.abort());
      // Records carry the time of their writing, so the topic is read afterwards, when that takes no core from the server.
      const stopReading = await cluster?.consumeAlerts((alert, writtenAtMs) =>
        published.note(alert, writtenAtMs),
      );
      if (stopReading) await untilAllSeen(published).finally(stopReading);
      const worstMs = [
        await crossing,
        streamed.worstMs,
        listed.worstMs,
        listMs,
        ...(cluster ? [published.worstMs] : []),
      ];
      report(name, ...worstMs.map((elapsedMs) => `${whole(elapsedMs)} ms`));
      receiver.close().closeAllConnections();
    },
    { ...cluster?.variables, FENCELINE_WEBHOOK_ALLOW: host },
  );
}

async function worstDuring(working: Promise<unknown>, probe: () => Promise<unknown>): Promise<number> {
  const over = working.then(() => true);
  let worstMs = 0;
  do worstMs = Math.max(worstMs, await timeMs(probe));
  while (!(await Promise.race([over, sleep(PROBE_INTERVAL_MS, false)])));
  return worstMs;
}

async function until(isDone: () => boolean): Promise<void> {
  for (const deadlineMs = Date.now() + GIVE_UP_MS; !isDone(); await sleep(PROBE_INTERVAL_MS))
    if (Date.now() > deadlineMs) throw new Error("Not all of the other owner's alerts came");
}
