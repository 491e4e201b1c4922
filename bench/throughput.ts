import { writeFileSync } from 'node:fs';
import type { Alert } from '../schemas/alert.ts';
import { type Comparison, drawChart } from './chart.ts';
import { Fenceline, httpRequest, positionLanes } from './fenceline.ts';
import { type BenchSetup, perSecond, report, timeMs, versus, whole } from './setup.ts';
import { httpReplyLength, sendLanes, toLanes } from './sockets.ts';
import { setCommand, setLanes, Tile38, type Tile38Event } from './tile38.ts';
import { plainPosition, richPosition } from './tracks.ts';
import { circleWorkload, polygonWorkload, tetherWorkload, type Workload } from './workloads.ts';

const CONNECTION_COUNTS = [1, 8, 50];
const SINGLE_REQUESTS = { ours: 300_000, theirs: 60_000 };

export interface Outcome {
  rate: number;
  lanes: number;
  /** In a form that both servers' alerts can take, sorted. */
  alerts: string[];
}

/**
 * Compares batches over HTTP on the embedded runtime with pipelined commands to Tile38. Each server is scored at
 * its best number of connections.
 */
export async function benchThroughput(setup: BenchSetup): Promise<void> {
  const comparisons: Comparison[] = [];
  for (const makeWorkload of [polygonWorkload, circleWorkload, tetherWorkload]) {
    const workload = makeWorkload(setup);
    const theirs = setup.tile38 ? await bestOfTile38(setup.tile38, workload) : undefined;
    const ours = await bestOf((lanes) => runFenceline(workload, lanes));
    if (theirs) requireSameAlerts(ours.alerts, theirs.alerts);
    if (theirs) comparisons.push({ name: workload.name, ours: ours.rate, theirs: theirs.rate });
    const connections = `${[ours.lanes, theirs?.lanes ?? []].flat().join(' and ')} connections`;
    const alerts = `${whole(ours.alerts.length)} alerts${theirs ? ', the same from both' : ''}`;
    report(workload.name, versus(ours.rate, theirs?.rate, 'positions/s'), `${alerts}; ${connections}`);

    const fences = workload.fences.map(({ marginMeters: _margin, vehicles, ...fence }) => {
      const vehicle = Number(vehicles?.[0].slice(1));
      const rich = vehicles && (richPosition({ ...workload.fixes[0], vehicle }) as { vehicleId: string });
      return rich ? { ...fence, id: `tether:${rich.vehicleId}`, vehicles: [rich.vehicleId] } : fence;
    });
    const { rate } = await bestOf((lanes) => runFenceline({ ...workload, fences }, lanes, richPosition));
    const share = `${Math.round((100 * rate) / ours.rate)}% of the plain rate`;
    report('The same with margins, ISO times, attributes and UUIDs', `${whole(rate)} positions/s`, share);
  }
  if (setup.chart && comparisons.length > 0) writeFileSync(setup.chart, drawChart(comparisons));
}

/** One position a request on 50 connections, with no fences. */
export async function benchSingleRequests(setup: BenchSetup): Promise<void> {
  const { fixes } = tetherWorkload({ ...setup, scale: 0.3 });
  const lanes = positionLanes(fixes.slice(0, SINGLE_REQUESTS.ours), { lanes: 50, batchSize: 1 });
  const oursMs = await Fenceline.use((server) => timeMs(() => server.ingest(lanes)));
  const theirLanes = toLanes(
    fixes.slice(0, SINGLE_REQUESTS.theirs),
    { lanes: 50, batchSize: 1 },
    (fix) => fix.vehicle,
    ([fix]) => ({ bytes: Buffer.from(httpRequest('GET', `/${setCommand(fix).join('+')}`)), replyCount: 1 }),
  );
  const theirsMs = setup.tile38
    ? await Tile38.use(setup.tile38, ({ port }) => timeMs(() => sendLanes(port, theirLanes, httpReplyLength)))
    : undefined;
  const theirs = theirsMs === undefined ? undefined : perSecond(SINGLE_REQUESTS.theirs, theirsMs);
  report(
    'One position a request, 50 connections',
    versus(perSecond(SINGLE_REQUESTS.ours, oursMs), theirs, 'positions/s'),
  );
}

export function bestOfTile38(binary: string, workload: Workload): Promise<Outcome> {
  return bestOf((lanes) => runTile38(binary, workload, lanes));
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

async function bestOf(run: (lanes: number) => Promise<Outcome>): Promise<Outcome> {
  let best: Outcome | undefined;
  for (const lanes of CONNECTION_COUNTS) {
    const outcome = await run(lanes);
    console.error(`  ${lanes} connections: ${whole(outcome.rate)} a second`);
    if (best) requireSameAlerts(outcome.alerts, best.alerts);
    if (!best || outcome.rate > best.rate) best = outcome;
  }
  return best as Outcome;
}

function runFenceline({ fences, fixes }: Workload, lanes: number, shape = plainPosition): Promise<Outcome> {
  const requests = positionLanes(fixes, { lanes, shape });
  return Fenceline.use(async (server) => {
    await server.addFences(fences);
    const rate = perSecond(fixes.length, await timeMs(() => server.ingest(requests)));
    if ((await server.settle()).positions !== fixes.length) throw new Error('Not every position was stored');
    const alerts: string[] = [];
    for await (const alert of server.all<Alert>('/v1/alerts')) alerts.push(comparable(alert));
    return { rate, lanes, alerts: alerts.sort() };
  });
}

function runTile38(binary: string, { fences, fixes }: Workload, lanes: number): Promise<Outcome> {
  const commands = setLanes(fixes, lanes);
  return Tile38.use(binary, async (server) => {
    await server.addFences(fences);
    const subscription = await server.subscribe();
    const elapsedMs = await timeMs(() => server.send(commands).then(subscription.drain));
    const alerts = withoutInitialEnters(subscription.events()).map(({ id, hook, detect, object }) =>
      [id, hook, detect, object.coordinates[1], object.coordinates[0]].join(),
    );
    return { rate: perSecond(fixes.length, elapsedMs), lanes, alerts: alerts.sort() };
  });
}

/** Drops each tether's first event. Tile38 has no keep-in rule, so it reports that a vehicle starts inside. */
function withoutInitialEnters(events: Tile38Event[]): Tile38Event[] {
  const seen = new Set<string>();
  return events.filter(({ hook }) => !hook.startsWith('tether:') || seen.has(hook) || !seen.add(hook));
}
