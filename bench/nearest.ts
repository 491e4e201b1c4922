import type { Point } from '../pipeline/geo/box.ts';
import { Random } from '../pipeline/simulator/random.ts';
import { Fenceline, httpRequest, positionLanes, type Variables } from './fenceline.ts';
import { millionVehicles } from './million.ts';
import { type BenchSetup, percentile, perSecond, report, timeMs, versus } from './setup.ts';
import { httpReplyLength, type RequestBatch, sendLanes, toLanes } from './sockets.ts';
import { pipelined, setCommand, Tile38 } from './tile38.ts';
import { type Fix, plainPosition } from './tracks.ts';
import { REGION, startsIn } from './workloads.ts';

const CASES = [
  { name: 'one at a time on 50 connections', lanes: 50, batchSize: 1 },
  { name: '100 at a time on 8 connections', lanes: 8, batchSize: 100 },
].flatMap((sending) => [false, true].map((isFiltered) => ({ ...sending, isFiltered })));

const ROUNDS = 7;

interface Contender {
  pack(points: Point[], isFiltered: boolean): RequestBatch;
  send(lanes: RequestBatch[][]): Promise<void>;
}

/** The nearest ten of a million vehicles, with and without a filter that one in ten pass. */
export async function benchNearest({ tile38 }: BenchSetup, cluster?: Variables): Promise<void> {
  const fixes = millionVehicles();
  await Fenceline.use(async (server) => {
    const shape = (fix: Fix): object => ({ ...plainPosition(fix), attributes: { free: isFree(fix) } });
    await server.ingest(positionLanes(fixes, { shape }));
    await server.get('/v1/vehicles?near=41,-74&limit=10');
    const ours: Contender = {
      pack: ourSearch,
      send: (lanes) => sendLanes(server.port, lanes, httpReplyLength),
    };
    if (!tile38 || cluster) return compare([ours], cluster ? 800 : 20_000);
    await Tile38.use(tile38, async (peer) => {
      await peer.run(fixes.map((fix) => setCommand(fix, 'FIELD', 'free', Number(isFree(fix)))));
      await compare([ours, { pack: theirSearch, send: (lanes) => peer.send(lanes) }], 20_000);
    });
  }, cluster);
}

/** The servers take turns, because a shared machine's speed drifts by more than they differ. Rates are medians. */
async function compare(contenders: Contender[], searchesPerRound: number): Promise<void> {
  const random = new Random(6);
  for (const sending of CASES) {
    const rates: number[][] = contenders.map(() => []);
    for (let round = 0; round < ROUNDS; round++) {
      const points = startsIn(REGION, searchesPerRound, random);
      for (const [place, { pack, send }] of contenders.entries()) {
        const lanes = toLanes(
          points,
          sending,
          (_, index) => index,
          (part) => pack(part, sending.isFiltered),
        );
        rates[place].push(perSecond(points.length, await timeMs(() => send(lanes))));
      }
    }
    const [ours, theirs] = rates.map((measured) => percentile(measured, 0.5));
    const work = `Nearest ten of a million, ${sending.name}${sending.isFiltered ? ', filtered' : ''}`;
    report(work, versus(ours, theirs, 'searches/s'));
  }
}

function isFree(fix: Fix): boolean {
  return fix.vehicle % 10 === 0;
}

function ourSearch(points: Point[], isFiltered: boolean): RequestBatch {
  const query = `limit=10${isFiltered ? '&attr.free=true' : ''}`;
  const request =
    points.length === 1
      ? httpRequest('GET', `/v1/vehicles?near=${points[0].latitude},${points[0].longitude}&${query}`)
      : httpRequest('POST', `/v1/vehicles/nearest?${query}`, JSON.stringify(points));
  return { bytes: Buffer.from(request), replyCount: 1 };
}

function theirSearch(points: Point[], isFiltered: boolean): RequestBatch {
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
