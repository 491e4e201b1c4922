import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { FENCELINE, Fenceline, KEY, positionLanes } from './fenceline.ts';
import { type BenchSetup, percentile, report, timeMs, whole } from './setup.ts';
import { plainPosition } from './tracks.ts';
import { circleWorkload, type Workload } from './workloads.ts';

const REPEATS = 3;
const PROBE_INTERVAL_MS = 5;

type Call = [method: string, path: string, body?: unknown];

/**
 * Each route and command on a nearly empty store and on a full one, with the longest that a position had to wait
 * meanwhile on the full one.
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

function timeAll({ fences, fixes }: Workload): Promise<Map<string, { elapsedMs: number; waitMs: number }>> {
  const lanes = positionLanes(fixes);
  return Fenceline.use(async (server) => {
    await server.addFences(fences);
    await server.ingest(lanes);
    const timings = new Map<string, { elapsedMs: number; waitMs: number }>();
    const measure = async (name: string, repeats: number, work: () => Promise<unknown>): Promise<void> => {
      const timesMs: number[] = [];
      const waitMs = await longestWaitDuring(server, async () => {
        for (let repeat = 0; repeat < repeats; repeat++) timesMs.push(await timeMs(work));
      });
      timings.set(name, { elapsedMs: percentile(timesMs, 0.5), waitMs });
    };
    for (const [method, path, body] of calls(fences)) {
      await measure(`${method} ${path}`, method === 'DELETE' ? 1 : REPEATS, () =>
        call(server, [method, path, body]),
      );
    }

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
      ['backup', join(server.folder, 'copy')],
    ]) {
      await measure(`fenceline ${args[0]}`, 1, () =>
        promisify(execFile)(process.execPath, [FENCELINE, ...args], { env }),
      );
    }
    return timings;
  });
}

function calls(fences: Workload['fences']): Call[] {
  const area = 'near=40.8,-74.2&radiusMeters=20000';
  const world = 'bbox=-180,-90,180,90';
  const reads = [
    '/v1/status',
    '/metrics',
    '/v1/fences?limit=1000',
    `/v1/fences?${area}`,
    '/v1/fences/c1',
    '/v1/vehicles?limit=1000',
    `/v1/vehicles?${area}`,
    '/v1/vehicles/v1',
    '/v1/positions?limit=1000',
    '/v1/positions?inFence=c1',
    '/v1/positions?attr.none=1',
    '/v1/alerts?limit=1000&order=desc',
    '/v1/alerts?fenceId=c1',
    `/v1/visits?${area}`,
    '/v1/visits?open=true',
    `/v1/reports/time-on-site?groupBy=vehicle`,
    `/v1/reports/time-on-site?format=csv&groupBy=fence`,
    '/v1/rejected',
    '/v1/orders',
    '/v1/deliveries',
    `/v1/map/fences?${world}`,
  ];
  return [
    ...reads.map((path): Call => ['GET', path]),
    ['GET', '/v1/devices/osmand?id=phone&lat=40.7&lon=-74'],
    ['PUT', '/v1/fences/c2', fences[2]],
    [
      'POST',
      '/v1/vehicles',
      Array.from({ length: 10_000 }, (_, number) => ({ vehicleId: `v${number}`, tags: ['red'] })),
    ],
    ['POST', '/v1/keys', { role: 'admin' }],
    ['DELETE', '/v1/fences/c3'],
    ['DELETE', '/v1/vehicles/v3'],
  ];
}

async function call({ client }: Fenceline, [method, path, body]: Call): Promise<void> {
  const headers = { authorization: `Bearer ${KEY}` };
  const response = await fetch(client.url + path, { method, headers, body: JSON.stringify(body) });
  const text = await response.text();
  if (!response.ok) throw new Error(`${method} ${path}: ${text}`);
}

async function longestWaitDuring(server: Fenceline, work: () => Promise<void>): Promise<number> {
  let isWorking = true;
  const working = work().finally(() => {
    isWorking = false;
  });
  let longestMs = 0;
  const probe: Call = ['POST', '/v1/positions', { vehicleId: 'probe', latitude: 1, longitude: 1 }];
  const probing = (async (): Promise<void> => {
    for (; isWorking; await sleep(PROBE_INTERVAL_MS))
      longestMs = Math.max(longestMs, await timeMs(() => call(server, probe)));
  })();
  await Promise.all([working, probing]);
  return longestMs;
}
