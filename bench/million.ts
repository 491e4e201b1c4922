import { setTimeout as sleep } from 'node:timers/promises';
import { Random } from '../pipeline/simulator/random.ts';
import { Fenceline, httpRequest, positionLanes, type Variables } from './fenceline.ts';
import { type BenchSetup, perSecond, report, timeMs, versus, whole } from './setup.ts';
import { httpReplyLength, sendLanes, toLanes } from './sockets.ts';
import { type Command, pipelined, setCommand, Tile38 } from './tile38.ts';
import { type Fix, plainPosition, Wanderers } from './tracks.ts';
import { circleWorkload, REGION, startsIn, tetherWorkload } from './workloads.ts';

const MILLION = 1_000_000;
/** Long enough for both runtimes to give back what loading took. */
const REST_MS = 30_000;
const SEARCH_SHAPES = [
  { lanes: 50, volleySize: 1 },
  { lanes: 8, volleySize: 100 },
];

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

/** The nearest ten of a million vehicles, with and without a filter that one in ten pass. */
export async function benchNearest(setup: BenchSetup, cluster?: Variables): Promise<void> {
  const fixes = millionVehicles();
  const points = startsIn(REGION, cluster ? 5000 : 100_000, new Random(6));
  const isFree = (fix: Fix): boolean => fix.vehicle % 10 === 0;
  async function bestRates(
    run: (isFiltered: boolean, shape: (typeof SEARCH_SHAPES)[0]) => Promise<number>,
  ): Promise<number[]> {
    const rates = [0, 0];
    for (const filter of [0, 1]) {
      for (const shape of SEARCH_SHAPES)
        rates[filter] = Math.max(rates[filter], perSecond(points.length, await run(filter === 1, shape)));
    }
    return rates;
  }

  const ours = await Fenceline.use(async (server) => {
    const shape = (fix: Fix): object => ({ ...plainPosition(fix), attributes: { free: isFree(fix) } });
    await server.ingest(positionLanes(fixes, { shape }));
    await server.get('/v1/vehicles?near=41,-74&limit=10');
    return bestRates((isFiltered, shape) => {
      const requests = points.map(({ latitude, longitude }) =>
        httpRequest(
          'GET',
          `/v1/vehicles?near=${latitude},${longitude}&limit=10${isFiltered ? '&attr.free=true' : ''}`,
        ),
      );
      const lanes = toLanes(
        requests,
        shape,
        (_, index) => index,
        (part) => ({ bytes: Buffer.from(part.join('')), replyCount: part.length }),
      );
      return timeMs(() => sendLanes(server.port, lanes, httpReplyLength));
    });
  }, cluster);
  const theirs =
    setup.tile38 && !cluster
      ? await Tile38.use(setup.tile38, async (server) => {
          await server.run(fixes.map((fix) => setCommand(fix, 'FIELD', 'free', Number(isFree(fix)))));
          return bestRates((isFiltered, shape) => {
            const where = isFiltered ? ['WHERE', 'free', 1, 1] : [];
            const commands = points.map(
              ({ latitude, longitude }): Command => [
                'NEARBY',
                'fleet',
                ...where,
                'LIMIT',
                10,
                'DISTANCE',
                'IDS',
                'POINT',
                latitude,
                longitude,
              ],
            );
            const lanes = toLanes(commands, shape, (_, index) => index, pipelined);
            return timeMs(() => server.send(lanes));
          });
        })
      : undefined;
  report('Nearest ten of a million', versus(ours[0], theirs?.[0], 'searches/s'));
  report('The same with a filter that one in ten pass', versus(ours[1], theirs?.[1], 'searches/s'));
}

function millionVehicles(): Fix[] {
  const random = new Random(5);
  return new Wanderers(startsIn(REGION, MILLION, random), REGION, random).round();
}
