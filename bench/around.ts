import { Random } from '../pipeline/simulator/random.ts';
import { Fenceline, positionLanes } from './fenceline.ts';
import { type BenchSetup, perSecond, report, timeMs, versus, whole } from './setup.ts';
import { setLanes, Tile38 } from './tile38.ts';
import { type Fix, NEW_YORK, pointIn, Wanderers } from './tracks.ts';

const VEHICLE_COUNT = 10_000;
const ROUNDS = 150;
const RADIUS_METERS = 100;
const CONNECTION_COUNTS = [1, 8];

interface Run {
  rate: number;
  alertCount: number;
}

/** Every vehicle against every other, beside Tile38's `ROAM`. Each server is scored at its best number of connections. */
export async function benchAround({ tile38, scale }: BenchSetup): Promise<void> {
  const random = new Random(17);
  const starts = Array.from({ length: VEHICLE_COUNT }, () => pointIn(NEW_YORK, random));
  const wanderers = new Wanderers(starts, NEW_YORK, random);
  const fixes = Array.from({ length: Math.ceil(ROUNDS * scale) }, () => wanderers.round()).flat();
  const theirs = tile38 ? await bestOf((lanes) => runTile38(tile38, fixes, lanes)) : undefined;
  const ours = await bestOf((lanes) => runFenceline(fixes, lanes));
  // Tile38 measures otherwise, and tells of a pair from one side at a time, so the two counts cannot agree.
  const counts = `${whole(ours.alertCount)} alerts${theirs ? `; Tile38 ${whole(theirs.alertCount)} events` : ''}`;
  const work = `${whole(VEHICLE_COUNT)} vehicles within ${RADIUS_METERS} m of each other`;
  report(work, versus(ours.rate, theirs?.rate, 'positions/s'), counts);
}

async function bestOf(run: (lanes: number) => Promise<Run>): Promise<Run> {
  const runs: Run[] = [];
  for (const lanes of CONNECTION_COUNTS) {
    const { rate, alertCount } = await run(lanes);
    console.error(`  ${lanes} connections: ${whole(rate)} a second, ${whole(alertCount)} alerts`);
    runs.push({ rate, alertCount });
  }
  return runs.sort((a, b) => b.rate - a.rate)[0];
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
