import { Random } from '../pipeline/simulator/random.ts';
import { Fenceline, positionLanes } from './fenceline.ts';
import { bestLanes, compareRuns, inTurn } from './in-turn.ts';
import { type BenchSetup, perSecond, report, timeMs, whole } from './setup.ts';
import { setLanes, Tile38 } from './tile38.ts';
import { type Fix, NEW_YORK, pointIn, Wanderers } from './tracks.ts';

const VEHICLE_COUNT = 10_000;
const ROUNDS = 150;
const RADIUS_METERS = 100;

interface Run {
  rate: number;
  alertCount: number;
}

/** Every vehicle against every other, beside Tile38's `ROAM`. Each server runs with its best number of connections. */
export async function benchAround({ tile38, scale, runs }: BenchSetup): Promise<void> {
  const random = new Random(17);
  const starts = Array.from({ length: VEHICLE_COUNT }, () => pointIn(NEW_YORK, random));
  const wanderers = new Wanderers(starts, NEW_YORK, random);
  const fixes = Array.from({ length: Math.ceil(ROUNDS * scale) }, () => wanderers.round()).flat();
  const trial = fixes.slice(0, fixes.length / 5);
  const prepare = async (run: typeof runFenceline): Promise<() => Promise<Run>> => {
    const lanes = await bestLanes((count) => run(trial, count));
    return () => run(fixes, lanes);
  };
  const [ours, theirs] = await inTurn(runs, [
    await prepare(runFenceline),
    tile38 ? await prepare((...work) => runTile38(tile38, ...work)) : undefined,
  ]);
  // Tile38 measures otherwise, and tells of a pair from one side at a time, so the two counts cannot agree.
  const counts = `${whole(ours[0].alertCount)} alerts${tile38 ? `; Tile38 ${whole(theirs[0].alertCount)} events` : ''}`;
  const work = `${whole(VEHICLE_COUNT)} vehicles within ${RADIUS_METERS} m of each other`;
  const [ourRates, theirRates] = [ours, theirs].map((results) => results.map(({ rate }) => rate));
  report(work, compareRuns(ourRates, theirRates, 'positions/s'), counts);
}

/** The clock stops once every position and alert is stored. */
function runFenceline(fixes: readonly Fix[], lanes: number): Promise<Run> {
  const requests = positionLanes(fixes, { lanes });
  const vehicles = Array.from({ length: VEHICLE_COUNT }, (_, number) => `v${number}`);
  return Fenceline.use(async (server) => {
    await server.addFences([
      { id: 'near', around: { vehicles }, radiusMeters: RADIUS_METERS, marginMeters: 0 },
    ]);
    const rate = perSecond(fixes.length, await timeMs(() => server.ingest(requests)));
    const { positions, alerts, crowdedFences } = await server.settle();
    if (positions !== fixes.length || crowdedFences) throw new Error('Not every position was compared');
    return { rate, alertCount: alerts ?? 0 };
  });
}

function runTile38(binary: string, fixes: readonly Fix[], lanes: number): Promise<Run> {
  const commands = setLanes(fixes, lanes);
  return Tile38.use(binary, async (server) => {
    // Without `NODWELL`, it would tell of a pair again at every position.
    await server.run([
      ['SETCHAN', 'near', 'NEARBY', 'fleet', 'FENCE', 'NODWELL', 'ROAM', 'fleet', '*', RADIUS_METERS],
    ]);
    const subscription = await server.subscribe();
    const elapsedMs = await timeMs(() => server.send(commands).then(subscription.drain));
    return { rate: perSecond(fixes.length, elapsedMs), alertCount: subscription.events().length };
  });
}
