import { setTimeout as sleep } from 'node:timers/promises';
import { Random } from '../pipeline/simulator/random.ts';
import { Fenceline, positionLanes } from './fenceline.ts';
import { type BenchSetup, perSecond, report, timeMs, versus, whole } from './setup.ts';
import { setCommand, Tile38 } from './tile38.ts';
import { type Fix, Wanderers } from './tracks.ts';
import { circleWorkload, REGION, startsIn, tetherWorkload } from './workloads.ts';

const MILLION = 1_000_000;
/** Long enough for both servers to release the memory that they needed only for loading. */
const REST_MS = 30_000;

export async function benchMemory(setup: BenchSetup): Promise<void> {
  const { fences } = circleWorkload({ ...setup, scale: 0 });
  const fixes = millionVehicles();
  const cases: [string, (ours: Fenceline) => Promise<unknown>, (theirs: Tile38) => Promise<unknown>][] = [
    ['100,000 circles', (ours) => ours.addFences(fences), (theirs) => theirs.addFences(fences)],
    [
      'a million vehicles',
      (ours) => ours.ingest(positionLanes(fixes)),
      (theirs) => theirs.run(fixes.map((fix) => setCommand(fix))),
    ],
  ];
  for (const [name, loadOurs, loadTheirs] of cases) {
    const atRest = async (server: Fenceline | Tile38, loading: Promise<unknown>): Promise<number> => {
      await loading;
      await sleep(REST_MS);
      return server.process.residentMegabytes;
    };
    const [ours, theirs] = await Promise.all([
      Fenceline.use((server) => atRest(server, loadOurs(server))),
      setup.tile38 ? Tile38.use(setup.tile38, (server) => atRest(server, loadTheirs(server))) : undefined,
    ]);
    report(`Memory with ${name}`, versus(ours, theirs, 'MB'));
  }
}

export async function benchMillionTethers(setup: BenchSetup): Promise<void> {
  const rates: number[] = [];
  for (const vehicleCount of [10_000, MILLION]) {
    const { name, fences, fixes } = tetherWorkload({ ...setup, scale: 4 }, vehicleCount);
    const lanes = positionLanes(fixes);
    await Fenceline.use(async (server) => {
      await server.addFences(fences);
      rates.push(perSecond(fixes.length, await timeMs(() => server.ingest(lanes))));
      const share = `${Math.round((100 * (rates.at(-1) as number)) / rates[0])}%`;
      report(
        name,
        `${whole(rates.at(-1) as number)} positions/s`,
        share,
        `${whole(server.process.residentMegabytes)} MB`,
      );
      if (vehicleCount < MILLION) return;
      await server.process.stop('SIGKILL');
      const next = positionLanes([{ ...fixes[0], timeMs: Date.now() }]);
      const restartMs = await timeMs(() => server.start().then(() => server.ingest(next)));
      report('From a start after SIGKILL until a position is judged', `${(restartMs / 1000).toFixed(1)} s`);
    });
  }
}

export function millionVehicles(): Fix[] {
  const random = new Random(5);
  return new Wanderers(startsIn(REGION, MILLION, random), REGION, random).round();
}
