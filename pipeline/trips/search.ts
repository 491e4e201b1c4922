import { STOPS, TRIPS } from '../../schemas/records/leg.ts';
import type { Stop, Trip, TripsQuery } from '../../schemas/trip.ts';
import type { Access } from '../access/access.ts';
import { type HistorySearch, historySearch } from '../history/history.ts';
import type { Cells } from '../ports/cells.ts';
import type { Query, Shortlist } from '../ports/history.ts';
import type { Context } from '../stream/context.ts';
import type { LastPosition } from '../vehicles/last-position.ts';
import { tripTotals } from './legs.ts';

/** An area matches where a trip began, and a fence matches either end. */
export function tripSearch(context: Context, access: Access, given: TripsQuery): HistorySearch<Trip> {
  const { fenceId } = given;
  const search = withTotalsSoFar(context, historySearch(context, access, TRIPS, given));
  function accepts(trip: Trip): boolean {
    const isAtFence =
      !fenceId || trip.from.fences.includes(fenceId) || trip.to?.fences.includes(fenceId) === true;
    return isAtFence && search.accepts({ ...trip, ...trip.from });
  }
  return { ...search, accepts };
}

export function stopSearch(context: Context, access: Access, given: TripsQuery): HistorySearch<Stop> {
  const { fenceId } = given;
  const search = withTotalsSoFar(context, historySearch(context, access, STOPS, given));
  return {
    ...search,
    accepts: (stop) => (!fenceId || stop.fences.includes(fenceId)) && search.accepts(stop),
  };
}

function withTotalsSoFar<Leg extends Trip | Stop>(
  { runtime }: Context,
  search: HistorySearch<Leg>,
): HistorySearch<Leg> {
  async function read(query: Query): Promise<Shortlist<Leg>> {
    const shortlist = await search.read(query);
    await addTotalsSoFar(
      runtime.cells,
      shortlist.matches.map(({ item }) => item),
    );
    return shortlist;
  }
  return { ...search, read };
}

/** The totals of an open leg change with every position, so they are not stored. They come from the vehicle's row. */
export async function addTotalsSoFar(
  cells: Pick<Cells, 'lastPositions'>,
  legs: readonly (Trip | Stop)[],
): Promise<void> {
  const open = legs.filter(({ end }) => end === null);
  if (open.length === 0) return;
  const positions = await cells.lastPositions(
    open.map(({ vehicleId }) => vehicleId),
    true,
  );
  for (const [index, leg] of open.entries()) {
    const [last, startMs] = [positions[index], Date.parse(leg.start)];
    if ('from' in leg) leg.to = null;
    Object.assign(leg, totalsSoFar('from' in leg ? TRIPS : STOPS, startMs, last));
  }
}

/** There are none if the vehicle has gone on to another leg, of which the history has yet to learn. */
export function totalsSoFar(
  record: typeof TRIPS | typeof STOPS,
  startMs: number,
  last: LastPosition | undefined,
): Pick<Trip, 'distanceMeters' | 'maxSpeed'> & Pick<Stop, 'idleSeconds'> {
  if (record === STOPS)
    return last?.motion.arrivedMs === startMs ? { idleSeconds: (last.motion.idleMs || 0) / 1000 } : {};
  if (last?.motion.tripStartMs !== startMs) return {};
  const { distanceMeters, maxSpeedKmh } = tripTotals(last.motion, last.timeMs);
  return { distanceMeters, maxSpeed: maxSpeedKmh };
}
