import { Pacer } from '../../../concurrency/pacer.ts';
import type { Point } from '../../../geo/box.ts';
import { type Quad, quarterAt, quartersOf, WORLD } from '../../../geo/quad.ts';
import type { NearQuery, Ranking } from '../../../geo/ranking.ts';
import type { Accept } from '../../../ports/cells.ts';
import type { LastPosition } from '../../../vehicles/last-position.ts';
import { LATITUDE_SCALE } from './geohash.ts';

/** Cells of about 150 by 70 metres. */
const FINEST_LEVEL = 18;
const MIN_VEHICLES_PER_TRIP = 64;
const MAX_VEHICLES_PER_TRIP = 4096;

/** Reads some cells and counts others, at one instant. */
export type ReadCells = (
  toRead: Quad[],
  toCount: Quad[],
) => Promise<{ vehicles: LastPosition[]; counts: number[] }>;

interface Candidate {
  quad: Quad;
  leastMeters: number;
  count: number;
}

/**
 * Widens over the cells, nearest first, until none that is left could hold a nearer match. Each round trip
 * reads the small cells at the front and counts the quarters of the crowded ones, twice as many each time.
 */
export async function rankByCells(
  ranking: Ranking<LastPosition>,
  query: NearQuery,
  accept: Accept,
  read: ReadCells,
): Promise<void> {
  const isInReach = ({ leastMeters }: Candidate): boolean =>
    leastMeters < Infinity && leastMeters <= ranking.reachMeters;
  let frontier: Candidate[] = [];
  let toRead: Quad[] = [];
  let toCount = cellsAround(query);
  let wanted = Math.max(MIN_VEHICLES_PER_TRIP, 2 * query.limit);
  while (toRead.length + toCount.length > 0) {
    const added = toCount
      .map((quad) => ({ quad, leastMeters: ranking.leastMeters(quad, LATITUDE_SCALE), count: 0 }))
      .filter(isInReach);
    const { vehicles, counts } = await read(
      toRead,
      added.map(({ quad }) => quad),
    );
    await offerAll(ranking, vehicles, accept);
    for (const [index, candidate] of added.entries()) candidate.count = counts[index];
    frontier = [...frontier, ...added].filter((cell) => cell.count > 0 && isInReach(cell));
    frontier.sort((a, b) => b.leastMeters - a.leastMeters);
    if (toRead.length > 0) wanted *= 2;
    ({ toRead, toCount } = takeFront(frontier, Math.min(wanted, MAX_VEHICLES_PER_TRIP)));
  }
}

/** A vehicle that moves between two round trips can be read twice, and is ranked once. */
export async function offerAll(
  ranking: Ranking<LastPosition>,
  vehicles: readonly LastPosition[],
  accept: Accept,
): Promise<void> {
  const ranked = new Set(ranking.best.map(({ id }) => id));
  const pacer = new Pacer();
  for (const vehicle of vehicles) {
    const { latitude, longitude, vehicleId } = vehicle;
    if (ranking.mayTake(latitude, longitude) && !ranked.has(vehicleId) && accept(vehicle))
      ranking.offer(latitude, longitude, vehicleId, vehicle);
    if (pacer.isDue()) await pacer.pause();
  }
}

/** The whole world, in cells that shrink towards the point. */
function cellsAround({ latitude, longitude }: Point): Quad[] {
  const cells = [WORLD];
  for (let level = 0; level < FINEST_LEVEL; level++) {
    const inner = cells.pop() as Quad;
    const quarters = quartersOf(inner);
    const [next] = quarters.splice(quarterAt(inner, latitude / LATITUDE_SCALE, longitude), 1);
    cells.push(...quarters, next);
  }
  return cells;
}

/** The frontier's nearest cell is its last. */
function takeFront(frontier: Candidate[], wanted: number): { toRead: Quad[]; toCount: Quad[] } {
  const toRead: Quad[] = [];
  const toCount: Quad[] = [];
  for (let taken = 0; taken < wanted && frontier.length > 0; ) {
    const { quad, count } = frontier.pop() as Candidate;
    const isSmall = count <= wanted / 2 || quad.level === FINEST_LEVEL;
    if (isSmall) toRead.push(quad);
    else toCount.push(...quartersOf(quad));
    taken += isSmall ? count : wanted / 4;
  }
  return { toRead, toCount };
}
