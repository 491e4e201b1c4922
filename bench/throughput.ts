import { writeFileSync } from 'node:fs';
import type { Alert } from '../schemas/alert.ts';
import { type Comparison, drawChart } from './chart.ts';
import { Fenceline, httpRequest, positionLanes } from './fenceline.ts';
import { bestLanes, compareRuns, inTurn, median } from './in-turn.ts';
import { type BenchSetup, perSecond, report, timeMs, whole } from './setup.ts';
import { httpReplyLength, sendLanes, toLanes } from './sockets.ts';
import { setCommand, setLanes, Tile38, type Tile38Event } from './tile38.ts';
import { plainPosition, richPosition } from './tracks.ts';
import { circleWorkload, polygonWorkload, tetherWorkload, type Workload } from './workloads.ts';

const SINGLE_REQUESTS = { ours: 300_000, theirs: 60_000 };
/** So many positions count as the first after a start. They also serve to find the best number of connections. */
const FIRST_POSITIONS = 300_000;

export interface Outcome {
  rate: number;
  loadMs: number;
  peakMegabytes: number;
  /** In a form that both servers' alerts can take, sorted. */
  alerts: string[];
}

/**
 * Compares batches over HTTP on the embedded runtime with pipelined commands to Tile38. Each server runs with
 * its best number of connections.
 */
export async function benchThroughput(setup: BenchSetup): Promise<void> {
  const comparisons: Comparison[] = [];
  for (const makeWorkload of [polygonWorkload, circleWorkload, tetherWorkload]) {
    const workload = makeWorkload(setup);
    const lanes = await bestLanes((count) => runFenceline(firstOf(workload), count));
    const [theirs, ours, rich, first] = await inTurn(setup.runs, [
      await prepareTile38(setup, workload),
      () => runFenceline(workload, lanes, { listsAlerts: true }),
      () => runFenceline(withDefaultMargins(workload), lanes, { shape: richPosition }),
      () => runFenceline(firstOf(workload), lanes),
    ]);
    const [{ alerts }] = ours;
    for (const run of [...ours, ...theirs]) requireSameAlerts(alerts, run.alerts);
    const compare = (runs: Outcome[], figure: Exclude<keyof Outcome, 'alerts'>, unit: string): string =>
      compareRuns(
        runs.map((run) => run[figure]),
        theirs.map((run) => run[figure]),
        unit,
      );
    const same = `${whole(alerts.length)} alerts${setup.tile38 ? ', the same from both' : ''}`;
    report(workload.name, compare(ours, 'rate', 'positions/s'), same, `${lanes} connections`);
    report('The same with margins, ISO times, attributes and UUIDs', compare(rich, 'rate', 'positions/s'));
    report(`The first ${whole(FIRST_POSITIONS)} after a start`, compare(first, 'rate', 'positions/s'));
    report('Loading the fences', compare(ours, 'loadMs', 'ms'));
    report('Peak memory', compare(ours, 'peakMegabytes', 'MB'));
    const [richRate, theirRate] = [rich, theirs].map((runs) => median(runs.map(({ rate }) => rate)));
    comparisons.push({ name: workload.name, ours: richRate, theirs: theirRate });
  }
  if (setup.chart && setup.tile38) writeFileSync(setup.chart, drawChart(comparisons));
}

/** One position a request on 50 connections, with no fences. */
export async function benchSingleRequests(setup: BenchSetup): Promise<void> {
  const { tile38 } = setup;
  const { fixes } = tetherWorkload({ ...setup, scale: 0.3 });
  const lanes = positionLanes(fixes.slice(0, SINGLE_REQUESTS.ours), { lanes: 50, batchSize: 1 });
  const theirLanes = toLanes(
    fixes.slice(0, SINGLE_REQUESTS.theirs),
    { lanes: 50, batchSize: 1 },
    (fix) => fix.vehicle,
    ([fix]) => ({ bytes: Buffer.from(httpRequest('GET', `/${setCommand(fix).join('+')}`)), replyCount: 1 }),
  );
  const runOurs = async (server: Fenceline): Promise<number> =>
    perSecond(SINGLE_REQUESTS.ours, await timeMs(() => server.ingest(lanes)));
  const runTheirs = async ({ port }: Tile38): Promise<number> =>
    perSecond(SINGLE_REQUESTS.theirs, await timeMs(() => sendLanes(port, theirLanes, httpReplyLength)));
  const [ours, theirs] = await inTurn(setup.runs, [
    () => Fenceline.use(runOurs),
    tile38 ? () => Tile38.use(tile38, runTheirs) : undefined,
  ]);
  report('One position a request, 50 connections', compareRuns(ours, theirs, 'positions/s'));
}

/** Gives what runs the workload on Tile38, with its best number of connections. Undefined if there is no Tile38. */
export async function prepareTile38(
  { tile38 }: BenchSetup,
  workload: Workload,
): Promise<(() => Promise<Outcome>) | undefined> {
  if (!tile38) return undefined;
  const lanes = await bestLanes((count) => runTile38(tile38, firstOf(workload), count));
  return () => runTile38(tile38, workload, lanes);
}

export function requireSameAlerts(ours: readonly string[], theirs: readonly string[]): void {
  const place = ours.findIndex((alert, index) => alert !== theirs[index]);
  if (place < 0 && ours.length === theirs.length) return;
  const first = `the first to differ is ${ours[place]} against ${theirs[place]}`;
  throw new Error(
    `The alerts differ, so the times mean nothing: ${ours.length} against ${theirs.length}; ${first}`,
  );
}

export function comparable({ vehicleId, fenceId, type, latitude, longitude }: Alert): string {
  const movement = type === 'enter' || type === 'clear' ? 'enter' : 'exit';
  return [vehicleId, fenceId, movement, latitude, longitude].join();
}

function firstOf(workload: Workload): Workload {
  return { ...workload, fixes: workload.fixes.slice(0, FIRST_POSITIONS) };
}

/** Tethers also get the ids that rich positions have. */
function withDefaultMargins(workload: Workload): Workload {
  const fences = workload.fences.map(({ marginMeters: _margin, vehicles, ...fence }) => {
    const vehicle = Number(vehicles?.[0].slice(1));
    const rich = vehicles && (richPosition({ ...workload.fixes[0], vehicle }) as { vehicleId: string });
    return rich ? { ...fence, id: `tether:${rich.vehicleId}`, vehicles: [rich.vehicleId] } : fence;
  });
  return { ...workload, fences };
}

function runFenceline(
  { fences, fixes }: Workload,
  lanes: number,
  { shape = plainPosition, listsAlerts = false } = {},
): Promise<Outcome> {
  const requests = positionLanes(fixes, { lanes, shape });
  return Fenceline.use(async (server) => {
    const loadMs = await timeMs(() => server.addFences(fences));
    const rate = perSecond(fixes.length, await timeMs(() => server.ingest(requests)));
    if ((await server.settle()).positions !== fixes.length) throw new Error('Not every position was stored');
    const { peakMegabytes } = server.process;
    const alerts: string[] = [];
    if (listsAlerts)
      for await (const alert of server.all<Alert>('/v1/alerts')) alerts.push(comparable(alert));
    return { rate, loadMs, peakMegabytes, alerts: alerts.sort() };
  });
}

function runTile38(binary: string, { fences, fixes }: Workload, lanes: number): Promise<Outcome> {
  const commands = setLanes(fixes, lanes);
  return Tile38.use(binary, async (server) => {
    const loadMs = await timeMs(() => server.addFences(fences));
    const subscription = await server.subscribe();
    const elapsedMs = await timeMs(() => server.send(commands).then(subscription.drain));
    const alerts = withoutInitialEnters(subscription.events()).map(({ id, hook, detect, object }) =>
      [id, hook, detect, object.coordinates[1], object.coordinates[0]].join(),
    );
    const { peakMegabytes } = server.process;
    return { rate: perSecond(fixes.length, elapsedMs), loadMs, peakMegabytes, alerts: alerts.sort() };
  });
}

/** Drops each tether's first event. Tile38 has no keep-in rule, so it reports that a vehicle starts inside. */
function withoutInitialEnters(events: Tile38Event[]): Tile38Event[] {
  const seen = new Set<string>();
  return events.filter(({ hook }) => !hook.startsWith('tether:') || seen.has(hook) || !seen.add(hook));
}
