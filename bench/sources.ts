import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectAsync } from 'mqtt';
import { Feed } from '../pipeline/positions/gtfs-protobuf.ts';
import { Fenceline } from './fenceline.ts';
import { freePort, ServerProcess } from './server-process.ts';
import { type BenchSetup, perSecond, report, timeMs, whole } from './setup.ts';
import { inParts } from './sockets.ts';
import { type Fix, plainPosition } from './tracks.ts';
import { polygonWorkload, VEHICLE_COUNT } from './workloads.ts';

const POSITION_COUNT = 150_000;
const PUBLISHED_AT_ONCE = 1000;

/** One position a message at QoS 1, through Mosquitto. The publisher and the broker share the machine. */
export async function benchMqtt(setup: BenchSetup): Promise<void> {
  const { fences, fixes } = workloadOf(setup);
  for (const version of ['5', '3.1.1']) {
    await withMosquitto(async (url) => {
      const variables = {
        FENCELINE_MQTT_URL: url,
        FENCELINE_MQTT_TOPIC: 'fleet/#',
        FENCELINE_MQTT_VERSION: version,
      };
      const device = await connectAsync(url);
      const publish = (fix: Fix): Promise<unknown> =>
        device.publishAsync(`fleet/${fix.vehicle}`, JSON.stringify(plainPosition(fix)), { qos: 1 });
      await Fenceline.use(async (server) => {
        await server.addFences(fences);
        // Nothing is kept for a session that has yet to subscribe.
        while (!(await server.settle()).positions) await publish(fixes[0]).then(() => sleep(100));
        const beforeMs = server.process.processorMs;
        const elapsedMs = await timeMs(async () => {
          for (const part of inParts(fixes.slice(1), PUBLISHED_AT_ONCE)) await Promise.all(part.map(publish));
          await untilStored(server, fixes.length);
        });
        const costUs = (1000 * (server.process.processorMs - beforeMs)) / fixes.length;
        const rate = `${whole(perSecond(fixes.length, elapsedMs))} positions/s`;
        report(`MQTT ${version}, one position a message`, rate, `${whole(costUs)} µs of processor time each`);
      }, variables).finally(() => device.endAsync());
    });
  }
}

/** A poll comes each second at most, so the figure is what one costs, with the judging of its vehicles. */
export async function benchGtfsRealtime(setup: BenchSetup): Promise<void> {
  const { fences, fixes } = workloadOf(setup);
  const bodies = inParts(fixes, VEHICLE_COUNT).map(feedOf);
  let waiting: Uint8Array[] = [];
  const feed = createServer((_, response) => response.end(waiting.shift() ?? feedOf([])));
  await once(feed.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(feed.address() as AddressInfo).port}`;
  await Fenceline.use(
    async (server) => {
      await server.addFences(fences);
      const beforeMs = server.process.processorMs;
      waiting = [...bodies];
      await untilStored(server, fixes.length);
      const costMs = (server.process.processorMs - beforeMs) / bodies.length;
      const size = whole(fixes.length / bodies.length);
      report(`GTFS-realtime, ${size} vehicles that all move`, `${whole(costMs)} ms of processor time a poll`);
    },
    { FENCELINE_GTFS_REALTIME_URL: url, FENCELINE_GTFS_REALTIME_SECONDS: '1' },
  ).finally(() => feed.close());
}

function workloadOf(setup: BenchSetup): { fences: object[]; fixes: Fix[] } {
  const { fences, fixes } = polygonWorkload(setup);
  return { fences, fixes: fixes.slice(0, POSITION_COUNT * setup.scale) };
}

function feedOf(fixes: readonly Fix[]): Uint8Array {
  const entity = fixes.map(({ vehicle, latitude, longitude, timeMs }) => ({
    id: String(vehicle),
    vehicle: {
      vehicle: { id: `v${vehicle}` },
      trip: { tripId: `trip-${vehicle}`, routeId: String(vehicle % 200) },
      position: { latitude, longitude },
      timestamp: Math.floor(timeMs / 1000),
    },
  }));
  return Feed.encode({ header: { gtfsRealtimeVersion: '2.0' }, entity }).finish();
}

async function untilStored(server: Fenceline, count: number): Promise<void> {
  while (((await server.settle()).positions ?? 0) < count) await sleep(200);
}

async function withMosquitto(work: (url: string) => Promise<void>): Promise<void> {
  const [folder, port] = [mkdtempSync(join(tmpdir(), 'fenceline-bench-')), await freePort()];
  const file = join(folder, 'mosquitto.conf');
  writeFileSync(file, `listener ${port} 127.0.0.1\nallow_anonymous true\nmax_queued_messages 0\n`);
  const broker = new ServerProcess('mosquitto', ['-c', file], [' running'], {
    PATH: `${process.env.PATH}:/usr/sbin`,
  });
  try {
    await broker.ready;
    await work(`mqtt://127.0.0.1:${port}`);
  } finally {
    await broker.stop('SIGTERM');
    rmSync(folder, { recursive: true });
  }
}
