import { styleText } from 'node:util';
import { ADMIN } from '../access/access.ts';
import { startDemoServer } from '../app/demo-server.ts';
import type { OptionValues } from '../app/given-options.ts';
import { streamAlerts } from '../history/alert-stream.ts';
import { Fleet } from '../simulator/fleet.ts';
import { SIM_PREFIX } from '../simulator/town-fences.ts';
import type { Context } from '../stream/context.ts';
import type { Topology } from '../stream/topology.ts';
import { ApiClient } from './api-client.ts';
import { AlertFeed } from './demo-feed.ts';
import { openPositionSink } from './position-sink.ts';
import { counted } from './read-files.ts';
import type { FleetChoices } from './simulate-options.ts';
import { Simulation } from './simulate-run.ts';

/** The demo starts with some simulated history. A larger fleet gets less of it, so that the start stays quick. */
const PAST = { maxMs: 2 * 3_600_000, maxPositions: 48_000, intervalMs: 15_000 };
/** A larger fleet reports less often, which leaves the machine time to draw it. */
const LIVE = { minIntervalMs: 1000, maxPositionsPerSecond: 2500 };
const FIRST_BREACH_AFTER_MS = 3000;
const LINE_EVERY_MS = 1000;

export async function runDemo(
  values: OptionValues & FleetChoices,
  topologies: readonly Topology[],
): Promise<void> {
  const { vehicles, seed } = values;
  const stopping = new AbortController();
  // The demo can exit at once: it has no work to save, and its data folder is deleted on exit.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(0));
  process.stdout.on('error', () => process.exit(0));
  const { url, key, context } = await startDemoServer(values, topologies);

  const nowMs = Date.now();
  const pastMs = Math.min(PAST.maxMs, Math.floor(PAST.maxPositions / vehicles) * PAST.intervalMs);
  const fleet = new Fleet({
    vehicles,
    seed,
    startMs: nowMs - pastMs,
    firstBreachMs: nowMs + FIRST_BREACH_AFTER_MS,
  });
  const sink = await openPositionSink({ url, key });
  const simulation = new Simulation(fleet, sink, new ApiClient({ url, key }), stopping.signal);
  await simulation.setUp();
  await printAlerts(context, nowMs);
  await simulation.sendUntil(nowMs, PAST.intervalMs);
  console.log(welcome(url, key, vehicles));
  const intervalMs = Math.max(LIVE.minIntervalMs, (1000 * vehicles) / LIVE.maxPositionsPerSecond);
  await simulation.drive(Number.POSITIVE_INFINITY, intervalMs);
}

function welcome(url: string, key: string, vehicles: number): string {
  const vehicleId = `${SIM_PREFIX}${vehicles > 1 ? 'bus' : 'car'}-1`;
  return `
${styleText('bold', 'Fenceline is running')} with ${counted(vehicles, 'simulated vehicle')}. Ctrl-C stops it and deletes its data.

  Map   ${styleText('cyan', `${url}/#key=${encodeURIComponent(key)}`)}
  API   ${url}/docs

Tether a vehicle to where it is now, and watch it break away:

  curl ${url}/v1/fences -H ${quoted(`Authorization: Bearer ${key}`)} \\
    -H 'Content-Type: application/json' -d '${JSON.stringify({ vehicleId, distance: 50 })}'
`;
}

function quoted(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/**
 * Prints alerts as they come. For simulated fences, it leaves out those from the simulated history, and those that
 * only say that a vehicle started inside.
 */
async function printAlerts(context: Context, liveFromMs: number): Promise<void> {
  const feed = new AlertFeed((vehicleId) => context.catalogue.registration(vehicleId)?.name);
  await streamAlerts(
    context,
    ADMIN,
    {},
    {
      onAlert(alert): void {
        const isOld = alert.initial || Date.parse(alert.timestamp) < liveFromMs;
        if (!isOld || !alert.fenceId.startsWith(SIM_PREFIX)) feed.add(alert);
      },
      onGap(): void {},
    },
  );
  setInterval(() => {
    const line = feed.takeLine();
    if (line) console.log(line);
  }, LINE_EVERY_MS);
}
