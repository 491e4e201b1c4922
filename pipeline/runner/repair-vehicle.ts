import type { StoredPosition } from '../../schemas/position.ts';
import { AlertBlockWriter, packAlerts } from '../blocks/alert-block.ts';
import { type BacklogVisit, findBacklogVisits } from '../engine/backlog.ts';
import { isKnown, settledAtMs } from '../rules/backlog.ts';
import type { Context } from './context.ts';
import { scanHistory } from './scan-history.ts';

/** The span of a vehicle's late positions, both ends included, and when the first of them arrived. */
export interface Backlog {
  fromMs: number;
  toMs: number;
  receivedAtMs: number;
}

const FIRST_SURROUNDING_POSITIONS = 32;
const MAX_SURROUNDING_POSITIONS = 131_072;

/**
 * Raises the alerts of the visits in a backlog that the history does not have yet. The history must be up to date.
 * Resolves to the time at which to look again, if some must wait.
 */
export async function repairVehicle(
  context: Context,
  partition: number,
  vehicleId: string,
  backlog: Backlog,
): Promise<number | undefined> {
  const { history, log } = context.runtime;
  const span = { vehicleId, fromMs: backlog.fromMs, toMs: backlog.toMs + 1, limit: Number.POSITIVE_INFINITY };
  const within = await scanHistory((page) => history.positions(page), span);
  // A position that was sent again is stored as it first came, and is no news.
  if (!within.some(({ receivedAt }) => receivedAt && Date.parse(receivedAt) >= backlog.receivedAtMs))
    return undefined;

  const { track, visits } = await findWholeVisits(context, vehicleId, backlog, within);
  if (visits.length === 0) return undefined;
  const [fromMs, toMs] = [track[0], track[track.length - 1]].map(({ timestamp }) => Date.parse(timestamp));
  const stored = await scanHistory((page) => history.visits(page), {
    ...span,
    fromMs: fromMs - 1,
    toMs: toMs + 1,
  });
  const settled = settledAtMs(track);
  const writer = new AlertBlockWriter();
  let againAtMs: number | undefined;
  const alerts = visits.flatMap(({ visit, alerts, firstPlace, lastPlace }) => {
    if (stored.some((other) => isKnown(visit, other))) return [];
    if (settled(firstPlace, lastPlace) <= Date.now()) return alerts;
    againAtMs = settled(firstPlace, lastPlace);
    return [];
  });
  for (const alert of alerts.sort((a, b) => a.sequence - b.sequence)) writer.add(alert);
  if (alerts.length > 0) {
    await log.append([
      { topic: 'events', partition, value: packAlerts(writer.finish()), weight: alerts.length },
    ]);
  }
  return againAtMs;
}

/** Reads further and further around the backlog, until no visit that it touches runs off either end. */
async function findWholeVisits(
  { runtime: { history }, catalogue }: Context,
  vehicleId: string,
  { fromMs, toMs }: Backlog,
  within: StoredPosition[],
): Promise<{ track: StoredPosition[]; visits: BacklogVisit[] }> {
  for (let limit = FIRST_SURROUNDING_POSITIONS; ; limit *= 8) {
    const [before, after] = await Promise.all([
      scanHistory((page) => history.positions(page), { vehicleId, toMs: fromMs, descending: true, limit }),
      scanHistory((page) => history.positions(page), { vehicleId, fromMs: toMs + 1, limit }),
    ]);
    const track = [...before.reverse(), ...within, ...after];
    const touched = findBacklogVisits(catalogue, track, Date.now()).filter(
      ({ firstPlace, lastPlace }) =>
        firstPlace <= before.length + within.length && (lastPlace < 0 || lastPlace >= before.length),
    );
    const isCutAtStart = (visit: BacklogVisit): boolean => visit.firstPlace === 0 && before.length === limit;
    // One that goes on through positions that came in time is the geofence worker's.
    const isCutAtEnd = (visit: BacklogVisit): boolean =>
      visit.lastPlace < 0 && after.length === limit && after[limit - 1].late === true;
    if (
      limit >= MAX_SURROUNDING_POSITIONS ||
      !touched.some((visit) => isCutAtStart(visit) || isCutAtEnd(visit))
    ) {
      return { track, visits: touched.filter((visit) => visit.lastPlace >= 0 && !isCutAtStart(visit)) };
    }
  }
}
