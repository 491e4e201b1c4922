import { Random } from '../pipeline/simulator/random.ts';
import type { Page } from '../schemas/query.ts';
import { Fenceline, positionLanes, type Variables } from './fenceline.ts';
import { type BenchSetup, perSecond, report, spread, timeMs, whole } from './setup.ts';
import { INTERVAL_MS, NEW_YORK, pointIn, START_MS, Wanderers } from './tracks.ts';
import { startsIn, VEHICLE_COUNT } from './workloads.ts';

const ROUNDS_PER_PART = 100;
const QUERIES = 100;
const HOUR_MS = 3_600_000;

/** Ten million positions times the scale, with no fences: their size on disk, and searches among them. */
export async function benchHistory({ scale }: BenchSetup, cluster?: Variables): Promise<void> {
  const random = new Random(7);
  const wanderers = new Wanderers(startsIn(NEW_YORK, VEHICLE_COUNT, random), NEW_YORK, random);
  const parts = Math.ceil(10 * scale);
  const partSize = ROUNDS_PER_PART * VEHICLE_COUNT;
  await Fenceline.use(async (server) => {
    const measures: { rate: number; logBytes: number; megabytes: number }[] = [];
    for (let part = 0; part < parts; part++) {
      const lanes = positionLanes(Array.from({ length: ROUNDS_PER_PART }, () => wanderers.round()).flat());
      const rate = perSecond(partSize, await timeMs(() => server.ingest(lanes)));
      measures.push({
        rate,
        logBytes: server.bytesOnDisk('log'),
        megabytes: server.process.residentMegabytes,
      });
    }
    for (const part of new Set([Math.min(1, parts - 1), parts - 1])) {
      const { rate, logBytes, megabytes } = measures[part];
      const log = cluster ? [] : [`log file ${whole(logBytes / 2 ** 20)} MB`];
      report(
        `Storing million number ${part + 1}`,
        `${whole(rate)} positions/s`,
        `${whole(megabytes)} MB of memory`,
        ...log,
      );
    }
    if (!cluster)
      report(
        'The whole data folder',
        `${(server.bytesOnDisk() / (parts * partSize)).toFixed(1)} bytes a position`,
      );

    const spanMs = parts * ROUNDS_PER_PART * INTERVAL_MS;
    const during = (fromMs: number, lengthMs: number): string =>
      `from=${new Date(fromMs).toISOString()}&to=${new Date(fromMs + lengthMs).toISOString()}`;
    await timeSearches(server, 'Within 1 km, over one hour', () => {
      const { latitude, longitude } = pointIn(NEW_YORK, random);
      const fromMs = START_MS + Math.floor(random.between(0, Math.max(0, spanMs - HOUR_MS)));
      return `near=${latitude},${longitude}&radiusMeters=1000&${during(fromMs, HOUR_MS)}`;
    });
    await timeSearches(
      server,
      "One vehicle's day",
      () => `vehicleId=v${Math.floor(random.between(0, VEHICLE_COUNT))}&${during(START_MS, 24 * HOUR_MS)}`,
    );
  }, cluster);
}

async function timeSearches(server: Fenceline, name: string, makeQuery: () => string): Promise<void> {
  const timesMs: number[] = [];
  for (let query = 0; query < QUERIES; query++) {
    timesMs.push(
      await timeMs(async () => {
        const { items } = await server.get<Page<unknown>>(`/v1/positions?limit=1000&${makeQuery()}`);
        if (items.length === 0) throw new Error(`${name} found nothing`);
      }),
    );
  }
  report(`${name}, a page of 1,000`, spread(timesMs));
}
