import { Random } from '../pipeline/simulator/random.ts';
import { Fenceline, positionLanes } from './fenceline.ts';
import { type BenchSetup, perSecond, report, timeMs, whole } from './setup.ts';
import { type Fix, NEW_YORK, pointIn, Wanderers } from './tracks.ts';
import { type BenchFence, blob, circleAt, circleWorkload, startsIn, VEHICLE_COUNT } from './workloads.ts';

const CENTER = { latitude: 40.73, longitude: -73.89 };
const NIGHTLY = { timeZone: 'America/New_York', windows: [{ from: '19:00', to: '20:05' }] };

/** Fences and fleets unlike those of the main workloads, to find where the rate falls off. */
export async function benchShapes(setup: BenchSetup): Promise<void> {
  const random = new Random(9);
  const drive = (vehicles: number, rounds: number): Fix[] => {
    const wanderers = new Wanderers(startsIn(NEW_YORK, vehicles, random), NEW_YORK, random);
    return Array.from({ length: rounds }, () => wanderers.round()).flat();
  };
  const many = (count: number, make: (id: string) => BenchFence): BenchFence[] =>
    Array.from({ length: count }, (_, number) => make(`f${number}`));
  const circles = (fields: Partial<BenchFence>): BenchFence[] =>
    many(3000, (id) => ({ ...circleAt(id, pointIn(NEW_YORK, random), 300), marginMeters: 20, ...fields }));
  const corridor = (id: string): BenchFence => {
    const coordinates = drive(1, 5000).map(({ latitude, longitude }) => [longitude, latitude]);
    return { id, geometry: { type: 'LineString', coordinates }, radiusMeters: 50 };
  };
  const fleet = drive(VEHICLE_COUNT, 50);
  const cases: [string, () => BenchFence[], Fix[]][] = [
    ['No fences', () => [], fleet],
    [
      '5 polygons of 100,000 vertices',
      () => many(5, (id) => ({ id, geometry: blob(pointIn(NEW_YORK, random), 0.1, 100_000, random) })),
      fleet,
    ],
    ['20 corridors of 250 km and 5,000 vertices', () => many(20, corridor), fleet],
    [
      '1,000 circles on top of each other, 200 vehicles',
      () => many(1000, (id) => circleAt(id, CENTER, random.between(8000, 12_000))),
      drive(200, 500),
    ],
    [
      '100,000 circles in one city',
      () => circleWorkload({ ...setup, scale: 0 }, NEW_YORK).fences,
      fleet.slice(0, 200_000),
    ],
    ['3,000 circles with crossings', () => circles({ crossings: true }), fleet],
    [
      '3,000 circles with every timer and a schedule',
      () =>
        circles({
          confirmSeconds: 5,
          dwellSeconds: 30,
          silentSeconds: 600,
          speedLimitKmh: 50,
          schedule: NIGHTLY,
        }),
      fleet,
    ],
    ['3,000 circles, one vehicle with a million positions', () => circles({}), drive(1, 1_000_000)],
  ];
  for (const [name, makeFences, fixes] of cases) {
    const [fences, lanes] = [makeFences(), positionLanes(fixes)];
    await Fenceline.use(async (server) => {
      const loadMs = await timeMs(() => server.addFences(fences));
      const rate = perSecond(fixes.length, await timeMs(() => server.ingest(lanes)));
      const alerts = ((await server.settle()).alerts ?? 0) / fixes.length;
      report(
        name,
        `${whole(rate)} positions/s`,
        `${alerts.toFixed(2)} alerts a position`,
        `saved in ${whole(loadMs)} ms`,
      );
    });
  }
}
