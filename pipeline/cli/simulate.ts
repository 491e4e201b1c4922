import { Command, Option } from 'commander';
import { ApiClient } from './api-client.ts';
import { addSinkOptions, openPositionSink, type SinkOptions } from './position-sink.ts';
import { startProgress } from './progress.ts';
import { counted, note } from './read-files.ts';
import { duration, type FleetChoices, fleetOptions } from './simulate-options.ts';

/** Times are in milliseconds. */
interface SimulateOptions extends SinkOptions, FleetChoices {
  interval: number;
  past?: number;
  duration?: number;
}

const FIRST_BREACH_AFTER_MS = 5000;
const HELP = `
With a key it also saves the town's fences, names the vehicles and places orders. Every id has "sim-" in it, and
its fences and orders apply to its own vehicles only. Yours apply to them too unless they name vehicles or tags:
such a fence may notify, and such an order may go to a simulated courier, who completes it.

Examples:
  fenceline simulate --vehicles 1000                  drive until Ctrl-C
  fenceline simulate --past 1d --interval 30s         send the last day, then stop
  fenceline simulate --kafka-brokers localhost:9092   send through Kafka`;

export function simulateCommand(): Command {
  const command = new Command('simulate').description('drive a simulated fleet against a server');
  const timing = [
    new Option('--interval <time>', 'between two positions of a vehicle')
      .argParser(duration(100))
      .default(5000, '5s'),
    new Option('--past <time>', 'first send this much of the past, as quickly as it is taken').argParser(
      duration(1000),
    ),
    new Option(
      '--duration <time>',
      'how long to drive live (default: until stopped; with --past, not at all)',
    ).argParser(duration(0)),
  ];
  for (const option of [...fleetOptions(), ...timing]) command.addOption(option);
  return addSinkOptions(command).addHelpText('after', HELP).action(runSimulate);
}

async function runSimulate(options: SimulateOptions): Promise<void> {
  const [{ Fleet }, { Simulation }] = await Promise.all([
    import('../simulator/fleet.ts'),
    import('./simulate-run.ts'),
  ]);
  const { past = 0, interval, duration: liveMs = past > 0 ? 0 : Number.POSITIVE_INFINITY } = options;
  const sink = await openPositionSink(options);
  const client = options.key || process.env.FENCELINE_ADMIN_KEY ? new ApiClient(options) : undefined;
  const stopping = new AbortController();
  // A second signal ends the process at once, should the server hang.
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stopping.abort());
  const nowMs = Date.now();
  const fleet = new Fleet({
    ...options,
    startMs: nowMs - past,
    firstBreachMs: nowMs - past + FIRST_BREACH_AFTER_MS,
  });
  const simulation = new Simulation(fleet, sink, client, stopping.signal);
  const progress = startProgress();
  const describe = (): string =>
    `Sent ${counted(simulation.sentCount, 'position')} and completed ${counted(simulation.completedCount, 'order')}`;
  try {
    await simulation.setUp();
    note(`Driving ${counted(options.vehicles, 'vehicle')}, which report to ${sink.description}.`);
    if (!client) note('With no key, only positions are sent: give --key for fences, names and orders.');
    await simulation.sendUntil(nowMs, interval, () => progress.update(describe));
    const endMs = (past > 0 ? Date.now() : nowMs) + liveMs;
    if (liveMs > 0) await simulation.drive(endMs, interval, () => progress.update(describe));
  } finally {
    stopping.abort();
    progress.finish();
    sink.close();
  }
  note(`${describe()}.`);
}
