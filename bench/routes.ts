import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { FENCELINE, Fenceline, KEY, positionLanes } from './fenceline.ts';
import { callEveryRoute, type TimeCall } from './route-calls.ts';
import { type BenchSetup, percentile, report, timeMs, whole } from './setup.ts';
import { plainPosition } from './tracks.ts';
import { circleWorkload, type Workload } from './workloads.ts';

const REPEATS = 3;
const PROBE_INTERVAL_MS = 5;
const STREAMED_EVENTS = 1000;

interface Timing {
  elapsedMs: number;
  waitMs: number;
}

type Measure = (name: string, repeats: number, work: () => Promise<unknown>) => Promise<void>;

/**
 * Times each route and command on a nearly empty store and on a full one. On the full one, it also reports the
 * longest that a position had to wait during the call.
 */
export async function benchRoutes(setup: BenchSetup): Promise<void> {
  const large = circleWorkload({ ...setup, scale: 5 * setup.scale });
  const small = { ...large, fences: large.fences.slice(0, 100), fixes: large.fixes.slice(0, 1000) };
  const [onSmall, onLarge] = [await timeAll(small), await timeAll(large)];
  report(
    '',
    `${whole(small.fixes.length)} positions, 100 fences`,
    `${whole(large.fixes.length)} positions, 100,000 fences`,
    'Longest wait of a position',
  );
  for (const [name, { elapsedMs, waitMs }] of onLarge) {
    report(
      `\`${name}\``,
      `${whole(onSmall.get(name)?.elapsedMs ?? Number.NaN)} ms`,
      `${whole(elapsedMs)} ms`,
      `${whole(waitMs)} ms`,
    );
  }
}

async function timeAll(workload: Workload): Promise<Map<string, Timing>> {
  const receiver = createServer((_request, response) =>
    response.writeHead(503, { 'retry-after': '3600' }).end(),
  ).listen(0, '127.0.0.1');
  await once(receiver, 'listening');
  const host = `127.0.0.1:${(receiver.address() as AddressInfo).port}`;
  const timings = new Map<string, Timing>();
  const lanes = positionLanes(workload.fixes);
  await Fenceline.use(
    async (server) => {
      await server.addFences(workload.fences);
      await server.ingest(lanes);
      const measure: Measure = async (name, repeats, work) => {
        const timesMs: number[] = [];
        const waitMs = await longestWaitDuring(server, async () => {
          for (let repeat = 0; repeat < repeats; repeat++) timesMs.push(await timeMs(work));
        });
        timings.set(name, { elapsedMs: percentile(timesMs, 0.5), waitMs });
      };
      const time: TimeCall = async (method, path, options) => {
        let answer = '';
        await measure(`${method} ${path}`, method === 'GET' ? REPEATS : 1, async () => {
          answer = await call(server, method, path, options);
        });
        return answer;
      };
      await callEveryRoute(server, time, workload, `http://${host}/`);
      await requireEveryRoute(server, [...timings.keys()]);
      await runCommands(server, measure, workload);
    },
    { FENCELINE_WEBHOOK_ALLOW: host },
  );
  receiver.close();
  return timings;
}

/** Throws if the API has a route that was not timed, so that a new route cannot be forgotten. */
async function requireEveryRoute(server: Fenceline, names: string[]): Promise<void> {
  const { paths } = await server.get<{ paths: Record<string, object> }>('/openapi.json');
  for (const [path, methods] of Object.entries(paths)) {
    for (const method of Object.keys(methods)) {
      const pattern = new RegExp(`^${method} ${path.replace('{id}', '[^/]+')}($|\\?)`, 'i');
      if (!names.some((name) => pattern.test(name))) throw new Error(`${method} ${path} is not timed`);
    }
  }
}

async function runCommands(server: Fenceline, measure: Measure, { fences, fixes }: Workload): Promise<void> {
  const [fenceFile, positionFile] = ['fences.json', 'positions.ndjson'].map((name) =>
    join(server.folder, name),
  );
  writeFileSync(fenceFile, JSON.stringify(fences));
  const later = fixes
    .slice(0, 500_000)
    .map((fix) => JSON.stringify(plainPosition({ ...fix, timeMs: fix.timeMs + 86_400_000 })));
  writeFileSync(positionFile, later.join('\n'));
  const env = {
    ...process.env,
    FENCELINE_URL: server.client.url,
    FENCELINE_KEY: KEY,
    FENCELINE_DATA: server.folder,
  };
  for (const args of [
    ['status'],
    ['keys'],
    ['import', fenceFile],
    ['send', positionFile],
    ['simulate', '--vehicles', '1000', '--past', '10m'],
    ['backup', join(server.folder, 'copy')],
  ]) {
    await measure(`fenceline ${args[0]}`, 1, () =>
      promisify(execFile)(process.execPath, [FENCELINE, ...args], { env }),
    );
  }
}

/** A stream is read up to its thousandth event. */
async function call(
  server: Fenceline,
  ...[method, path, options = {}]: Parameters<TimeCall>
): Promise<string> {
  const { id = '', body, lastEventId } = options;
  const headers = { authorization: `Bearer ${KEY}`, ...(lastEventId && { 'last-event-id': lastEventId }) };
  const url = server.client.url + path.replace('{id}', encodeURIComponent(id));
  const response = await fetch(url, { method, headers, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`);
  if (!lastEventId) return response.text();
  let text = '';
  for await (const part of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    text += part;
    if (text.split('\ndata: ').length > STREAMED_EVENTS) break;
  }
  return text;
}

async function longestWaitDuring(server: Fenceline, work: () => Promise<void>): Promise<number> {
  let isWorking = true;
  const working = work().finally(() => {
    isWorking = false;
  });
  let longestMs = 0;
  const body = { vehicleId: 'probe', latitude: 1, longitude: 1 };
  const probing = (async (): Promise<void> => {
    for (; isWorking; await sleep(PROBE_INTERVAL_MS))
      longestMs = Math.max(longestMs, await timeMs(() => call(server, 'POST', '/v1/positions', { body })));
  })();
  await Promise.all([working, probing]);
  return longestMs;
}
