import { ReplaySpans } from '../pipeline/cli/replay-spans.ts';
import { Catalogue } from '../pipeline/fences/catalogue.ts';
import { Geofencer } from '../pipeline/geofence/geofencer.ts';
import { positionRowOf } from '../pipeline/geofence/repair/stored-rows.ts';
import { noisyDay, type Tracker } from '../pipeline/simulator/noisy-day.ts';
import { DAY_SETTINGS, playDay } from '../pipeline/simulator/play-day.ts';
import { Random } from '../pipeline/simulator/random.ts';
import { addScores, scoreTrips, type TripScore } from '../pipeline/simulator/score-trips.ts';
import { DAY_MS } from '../pipeline/text/day.ts';
import type { Driving, Stop, Trip } from '../schemas/trip.ts';
import { Fenceline, positionLanes, type Variables } from './fenceline.ts';
import { type BenchSetup, report, whole } from './setup.ts';
import { withSimulatedServer } from './simulated-server.ts';
import { timeReport } from './time-report.ts';
import { type Fix, NEW_YORK, START_MS, Wanderers } from './tracks.ts';
import { startsIn } from './workloads.ts';

const END_MS = Date.parse('2026-06-02T00:00:00Z');
/** None of these was looked at while the detector was written. */
const SEEDS = Array.from({ length: 50 }, (_, number) => 401 + number);

/** A fix every 15 s. Each van drives for 20 minutes, and then stands for 10. */
const FLEET = { vans: 1000, intervalMs: 15_000, drivingRounds: 80, cycleRounds: 120, rounds: 5000 };
const ROUNDS_PER_PART = 500;

/** Compares the trips and stops of noisy days with the truth. docs/trips.md explains the counts. */
export async function reportTripAccuracy(): Promise<void> {
  const scores: TripScore[] = [];
  for (const seed of SEEDS) scores.push(await scoreInOrder(noisyDay(seed, END_MS)));
  const inOrder = addScores(scores);
  const row = (name: string, score: TripScore): void => report(name, ...Object.values(score).map(whole));
  report('Days', ...Object.keys(inOrder));
  row(`${SEEDS.length}, in order`, inOrder);
  row('The first, in order', scores[0]);
  row('The first, as sent to a server', await scoreDayOfTrips(noisyDay(SEEDS[0], END_MS), END_MS - DAY_MS));
}

/** Gives the engine the positions that were sent, in order and rightly dated, as repair leaves them. */
async function scoreInOrder(day: readonly Tracker[]): Promise<TripScore> {
  async function legs<Leg>(output: 'trips' | 'stops'): Promise<Leg[]> {
    const geofencer = new Geofencer(new Catalogue());
    for (const { position, madeAtMs } of day.flatMap(({ sent }) =>
      sent.toSorted((a, b) => a.madeAtMs - b.madeAtMs),
    ))
      geofencer.take(Object.assign(positionRowOf(position), { timeMs: madeAtMs, receivedAtMs: madeAtMs }));
    return (await new ReplaySpans(output).finish(geofencer, END_MS)) as Leg[];
  }
  return scoreTrips(day, await legs<Trip>('trips'), await legs<Stop>('stops'));
}

export function scoreDayOfTrips(day: readonly Tracker[], startMs: number): Promise<TripScore> {
  return withSimulatedServer(startMs, async (server) => {
    await playDay(server, day, DAY_SETTINGS.defaults);
    const all = async <Leg>(path: string): Promise<Leg[]> => (await server.all(path)) as Leg[];
    return scoreTrips(day, await all<Trip>('/v1/trips'), await all<Stop>('/v1/stops'));
  });
}

/** The driving report over five million positions times the scale. */
export async function benchDrivingReport({ scale }: BenchSetup, cluster?: Variables): Promise<void> {
  const random = new Random(7);
  const wanderers = new Wanderers(startsIn(NEW_YORK, FLEET.vans, random), NEW_YORK, random);
  const rounds = Math.ceil(FLEET.rounds * scale);
  await Fenceline.use(async (server) => {
    let places: Fix[] = [];
    for (let first = 0; first < rounds; first += ROUNDS_PER_PART) {
      const fixes: Fix[] = [];
      for (let round = first; round < Math.min(rounds, first + ROUNDS_PER_PART); round++) {
        if (round % FLEET.cycleRounds < FLEET.drivingRounds) places = wanderers.round();
        for (const place of places) fixes.push({ ...place, timeMs: START_MS + round * FLEET.intervalMs });
      }
      await server.ingest(positionLanes(fixes));
    }
    const toMs = START_MS + rounds * FLEET.intervalMs;
    const rows = await timeReport<Driving>(server, 'driving?groupBy=vehicle,day', toMs);
    const trips = rows.reduce((sum, row) => sum + row.trips, 0);
    report('Over', `${whole(rounds * FLEET.vans)} positions`, `${whole(trips)} trips`);
  }, cluster);
}
