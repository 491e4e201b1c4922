import type { Point } from '../pipeline/geo/box.ts';
import { Random } from '../pipeline/simulator/random.ts';
import { Fenceline, httpRequest, positionLanes, type Variables } from './fenceline.ts';
import { millionVehicles } from './million.ts';
import { type BenchSetup, perSecond, report, timeMs, versus } from './setup.ts';
import { httpReplyLength, sendLanes, toLanes, type Volley } from './sockets.ts';
import { pipelined, setCommand, Tile38 } from './tile38.ts';
import { type Fix, plainPosition } from './tracks.ts';
import { REGION, startsIn } from './workloads.ts';

const CASES = [
  { name: 'one at a time on 50 connections', lanes: 50, volleySize: 1 },
  { name: '100 at a time on 8 connections', lanes: 8, volleySize: 100 },
].flatMap((sending) => [false, true].map((isFiltered) => ({ ...sending, isFiltered })));

/** The nearest ten of a million vehicles, with and without a filter that one in ten pass. */
export async function benchNearest({ tile38 }: BenchSetup, cluster?: Variables): Promise<void> {
  const fixes = millionVehicles();
  const points = startsIn(REGION, cluster ? 5000 : 100_000, new Random(6));
  async function rates(
    pack: (points: Point[], isFiltered: boolean) => Volley,
    send: (lanes: Volley[][]) => Promise<void>,
  ): Promise<number[]> {
    const measured: number[] = [];
    for (const sending of CASES) {
      const lanes = toLanes(
        points,
        sending,
        (_, index) => index,
        (part) => pack(part, sending.isFiltered),
      );
      measured.push(perSecond(points.length, await timeMs(() => send(lanes))));
    }
    return measured;
  }

  const ours = await Fenceline.use(async (server) => {
    const shape = (fix: Fix): object => ({ ...plainPosition(fix), attributes: { free: isFree(fix) } });
    await server.ingest(positionLanes(fixes, { shape }));
    await server.get('/v1/vehicles?near=41,-74&limit=10');
    return rates(ourSearch, (lanes) => sendLanes(server.port, lanes, httpReplyLength));
  }, cluster);
  const theirs =
    tile38 && !cluster
      ? await Tile38.use(tile38, async (server) => {
          await server.run(fixes.map((fix) => setCommand(fix, 'FIELD', 'free', Number(isFree(fix)))));
          return rates(theirSearch, (lanes) => server.send(lanes));
        })
      : undefined;
  for (const [index, { name, isFiltered }] of CASES.entries()) {
    const work = `Nearest ten of a million, ${name}${isFiltered ? ', filtered' : ''}`;
    report(work, versus(ours[index], theirs?.[index], 'searches/s'));
  }
}

function isFree(fix: Fix): boolean {
  return fix.vehicle % 10 === 0;
}

function ourSearch(points: Point[], isFiltered: boolean): Volley {
  const query = `limit=10${isFiltered ? '&attr.free=true' : ''}`;
  const request =
    points.length === 1
      ? httpRequest('GET', `/v1/vehicles?near=${points[0].latitude},${points[0].longitude}&${query}`)
      : httpRequest('POST', `/v1/vehicles/nearest?${query}`, JSON.stringify(points));
  return { bytes: Buffer.from(request), replyCount: 1 };
}

function theirSearch(points: Point[], isFiltered: boolean): Volley {
  const search = [
    'NEARBY',
    'fleet',
    ...(isFiltered ? ['WHERE', 'free', 1, 1] : []),
    'LIMIT',
    10,
    'DISTANCE',
    'IDS',
  ];
  return pipelined(points.map(({ latitude, longitude }) => [...search, 'POINT', latitude, longitude]));
}
