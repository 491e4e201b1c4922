import { setTimeout as sleep } from 'node:timers/promises';
import { Partitioners, type Producer } from 'kafkajs';
import type { Status } from '../schemas/status.ts';
import { ClusterDeployment } from './cluster-deployment.ts';
import { benchDispatch } from './dispatch.ts';
import { Fenceline, type Variables } from './fenceline.ts';
import { benchHistory } from './history.ts';
import { compareRuns, inTurn, medianAndRange } from './in-turn.ts';
import { STEADY_SCALE, SteadyLoad } from './latency.ts';
import { benchNearest } from './nearest.ts';
import { type BenchSetup, perSecond, report, spread, timeMs, whole } from './setup.ts';
import { inParts } from './sockets.ts';
import { comparable, prepareTile38, requireSameAlerts } from './throughput.ts';
import { type Fix, plainPosition } from './tracks.ts';
import { polygonWorkload, type Workload } from './workloads.ts';

/** Every worker role but the archive, which is measured separately. */
export const ALERTING_ROLES = 'ingest,geofence,locate,repair,notify,dispatch';
export const ALERTING_STAGES = ['ingest', 'geofence', 'announce', 'notify'];
const BULK_DOCUMENTS = 5000;

type Encode = (position: object) => string | Buffer;

interface Run {
  rate: number;
  alerts: string[];
  /** In documents a second. Tile38 has no archive. */
  archive?: { rate: number; bareRate: number };
}

/** From a filled telemetry topic to the alerts topic, and then on into Elasticsearch. */
export async function benchCluster(setup: BenchSetup): Promise<void> {
  const workload = polygonWorkload({ ...setup, scale: 2 * setup.scale });
  const [ours, theirs] = await inTurn<Run>(setup.runs, [
    () => runCluster(workload),
    await prepareTile38(setup, workload),
  ]);
  const [{ alerts }] = ours;
  for (const run of [...ours, ...theirs]) requireSameAlerts(alerts, run.alerts);
  const [ourRates, theirRates] = [ours, theirs].map((runs) => runs.map(({ rate }) => rate));
  report(
    `Cluster, from a filled topic to the alerts topic, ${workload.name}`,
    compareRuns(ourRates, theirRates, 'positions/s'),
    `${whole(alerts.length)} alerts`,
  );
  const archives = ours.flatMap(({ archive }) => archive ?? []);
  report(
    'On into Elasticsearch',
    `${medianAndRange(archives.map(({ rate }) => rate))} documents/s`,
    `a bare loop ${medianAndRange(archives.map(({ bareRate }) => bareRate))}`,
    `in each run ${archives.map(({ rate, bareRate }) => `${Math.round((100 * rate) / bareRate)}%`).join(', ')}`,
  );
}

function runCluster(workload: Workload): Promise<Run> {
  return ClusterDeployment.use((deployment) =>
    Fenceline.use(async (api) => {
      await fill(deployment, api, workload);
      const { elapsedMs } = await drain(api, [deployment.withRoles(ALERTING_ROLES)], ALERTING_STAGES);
      const alerts = await readAlerts(deployment);
      const archived = await drain(api, [deployment.withRoles('archive')], ['archive', 'archive-alerts']);
      const { documents, bareRate } = await indexAgain(deployment);
      const archive = { rate: perSecond(documents, archived.elapsedMs), bareRate };
      return { rate: perSecond(workload.fixes.length, elapsedMs), alerts, archive };
    }, deployment.withRoles('api')),
  );
}

export async function benchClusterLatency(setup: BenchSetup): Promise<void> {
  const { fences, fixes } = polygonWorkload({ ...setup, scale: STEADY_SCALE });
  for (const [name, roles] of [
    ['without', `api,${ALERTING_ROLES}`],
    ['with', ''],
  ]) {
    const load = new SteadyLoad(fixes);
    await ClusterDeployment.use((deployment) =>
      Fenceline.use(async (server) => {
        await addFences(server, fences);
        const stop = await deployment.consumeAlerts((alert) => load.receive(alert));
        await withProducer(deployment, (send) => load.run(send));
        await awaitStages(server, ALERTING_STAGES);
        await stop();
        report(
          `From position to alert at 10,000 a second, cluster, ${name} the archive`,
          spread(load.latenciesMs),
        );
      }, deployment.withRoles(roles)),
    );
  }
}

export async function benchScaleOut(setup: BenchSetup): Promise<void> {
  const workload = polygonWorkload({ ...setup, scale: 4 * setup.scale });
  for (const workerCount of [1, 2, 4]) {
    await ClusterDeployment.use((deployment) =>
      Fenceline.use(
        async (api) => {
          await fill(deployment, api, workload);
          const workers = Array.from({ length: workerCount }, () => deployment.withRoles(ALERTING_ROLES));
          const { elapsedMs, processorMs } = await drain(api, workers, ALERTING_STAGES);
          const totalMs = processorMs.reduce((sum, ms) => sum + ms);
          const alerts = await deployment.recordCounts('alerts');
          report(
            `${workerCount} worker processes`,
            `${((1000 * totalMs) / workload.fixes.length).toFixed(1)} µs a position`,
            `${whole(perSecond(workload.fixes.length, elapsedMs))} positions/s`,
            `shares ${processorMs.map((ms) => `${Math.round((100 * ms) / totalMs)}%`).join(', ')}`,
            `${whole(Math.min(...alerts))} to ${whole(Math.max(...alerts))} alerts a partition`,
          );
        },
        { ...deployment.withRoles('api'), FENCELINE_KAFKA_PARTITIONS: '12' },
      ),
    );
  }
}

export async function benchClusterSearch(setup: BenchSetup): Promise<void> {
  for (const bench of [benchNearest, benchHistory, benchDispatch]) {
    await ClusterDeployment.use(({ variables }) => bench(setup, variables));
  }
}

export async function fill(
  deployment: ClusterDeployment,
  api: Fenceline,
  { fences, fixes }: Workload,
  encode?: Encode,
): Promise<void> {
  await addFences(api, fences);
  await withProducer(
    deployment,
    async (send) => {
      for (const part of inParts(fixes, 10_000)) await send(part);
    },
    encode,
  );
}

/** Sends all fences in one request, because each edit waits for the workers and there may be none running yet. */
async function addFences(server: Fenceline, fences: readonly object[]): Promise<void> {
  await server.client.request('POST', '/v1/fences', fences);
}

async function withProducer(
  { kafka, prefix }: ClusterDeployment,
  work: (send: (fixes: Fix[]) => Promise<unknown>) => Promise<void>,
  encode: Encode = JSON.stringify,
): Promise<void> {
  const producer: Producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  await producer.connect();
  // One request at a time keeps each vehicle's positions in order. Those that come meanwhile go in the next.
  const waiting: Fix[][] = [];
  let sending: Promise<unknown> = Promise.resolve();
  await work((fixes) => {
    waiting.push(fixes);
    sending = sending.then(() => {
      const messages = waiting
        .splice(0)
        .flat()
        .map((fix) => ({ key: `v${fix.vehicle}`, value: encode(plainPosition(fix)) }));
      return messages.length > 0 ? producer.send({ topic: `${prefix}.telemetry`, messages }) : undefined;
    });
    return sending;
  });
  await producer.disconnect();
}

/** Starts workers on the filled topics. Times them from when the first is ready until the stages have no lag. */
export async function drain(
  api: Fenceline,
  workers: Variables[],
  stages: string[],
): Promise<{ elapsedMs: number; processorMs: number[] }> {
  let startMs = 0;
  let endMs = 0;
  let finished: Promise<void> | undefined;
  const processorMs = await Promise.all(
    workers.map((variables) =>
      Fenceline.use(async ({ process }) => {
        const beforeMs = process.processorMs;
        startMs ||= performance.now();
        finished ??= awaitStages(api, stages);
        await finished;
        endMs ||= performance.now();
        return process.processorMs - beforeMs;
      }, variables),
    ),
  );
  return { elapsedMs: endMs - startMs, processorMs };
}

async function awaitStages(api: Fenceline, names: string[]): Promise<void> {
  for (;;) {
    const { stages = {} } = await api.get<Status>('/v1/status');
    if (names.every((name) => stages[name] === 0)) return;
  }
}

export async function readAlerts(deployment: ClusterDeployment): Promise<string[]> {
  const count = (await deployment.recordCounts('alerts')).reduce((sum, records) => sum + records);
  const alerts: string[] = [];
  const stop = await deployment.consumeAlerts((alert) => alerts.push(comparable(alert)));
  while (alerts.length < count) await sleep(100);
  await stop();
  return alerts.sort();
}

/** Counts what was archived, and times a loop that only posts ready-made bulk bodies of the same documents. */
async function indexAgain(deployment: ClusterDeployment): Promise<{ documents: number; bareRate: number }> {
  const { prefix } = deployment;
  type Hits = { hits: { total: { value: number }; hits: { _id: string; _source: object }[] } };
  await deployment.elasticsearch('POST', `/${prefix}-*/_refresh`);
  const bodies: Buffer[] = [];
  let documents = 0;
  for (const kind of ['positions', 'alerts', 'visits']) {
    const search = `/${prefix}-${kind}/_search?size=${BULK_DOCUMENTS}&track_total_hits=true`;
    const { total, hits } = (await deployment.elasticsearch<Hits>('GET', search)).hits;
    documents += total.value;
    for (let part = 0; part < total.value / BULK_DOCUMENTS / 2; part++) {
      const action = (id: string): string =>
        JSON.stringify({ create: { _index: `${prefix}-${kind}-bare`, _id: `${1e6 + part}${id}` } });
      bodies.push(
        Buffer.from(hits.map(({ _id, _source }) => `${action(_id)}\n${JSON.stringify(_source)}\n`).join('')),
      );
    }
  }
  const queue = bodies.values();
  const post = async (): Promise<void> => {
    for (const body of queue) {
      const { errors } = await deployment.elasticsearch<{ errors: boolean }>(
        'POST',
        '/_bulk?filter_path=errors',
        body,
      );
      if (errors) throw new Error('The bare loop had documents refused');
    }
  };
  return {
    documents,
    bareRate: perSecond(bodies.length * BULK_DOCUMENTS, await timeMs(() => Promise.all([post(), post()]))),
  };
}
