import type { StoredPosition } from '../../../schemas/position.ts';
import { POSITIONS } from '../../../schemas/records/position.ts';
import { VISITS } from '../../../schemas/records/visit.ts';
import { scanHistory } from '../../history/scan-history.ts';
import { AlertBlockWriter, packAlerts } from '../../stream/blocks/alert-block.ts';
import type { Context } from '../../stream/context.ts';
import { type BacklogFindings, findBacklogVisits } from './backlog.ts';
import { isKnown, settledAtMs } from './upload-settling.ts';

/** The span of a vehicle's late positions, both ends included, and when the first of them arrived. */
export interface Backlog {
  fromMs: number;
  toMs: number;
  receivedAtMs: number;
}

/** What is left to do for a backlog. */
export interface Remainder {
  /** When to look again, if visits wait for the upload to go quiet. */
  againAtMs?: number;
  /** Whether the vehicle's next position may decide a visit. */
  awaitsPosition: boolean;
}

const FIRST_SURROUNDING_POSITIONS = 32;
const MAX_SURROUNDING_POSITIONS = 131_072;

/**
 * Raises the alerts of the visits in a backlog that the history does not have yet. The history must hold all
 * that was received by `completeAtMs`: an upload is not quiet merely because the history is behind.
 */
export async function repairVehicle(
  context: Context,
  partition: number,
  vehicleId: string,
  backlog: Backlog,
  completeAtMs: number,
): Promise<Remainder> {
  const { history, log } = context.runtime;
  const span = { vehicleId, fromMs: backlog.fromMs, toMs: backlog.toMs + 1, limit: Number.POSITIVE_INFINITY };
  const within = await scanHistory(history, POSITIONS, span);
  // A position that was sent again is stored as it first came, and is no news.
  if (!within.some(({ receivedAt }) => receivedAt && Date.parse(receivedAt) >= backlog.receivedAtMs))
    return { awaitsPosition: false };

  const { track, visits, undecidedPlaces } = await findWholeVisits(context, vehicleId, backlog, within);
  const remainder: Remainder = { awaitsPosition: undecidedPlaces.length > 0 };
  if (visits.length === 0) return remainder;
  const [fromMs, toMs] = [track[0], track[track.length - 1]].map(({ timestamp }) => Date.parse(timestamp));
  const stored = await scanHistory(history, VISITS, {
    ...span,
    fromMs: fromMs - 1,
    toMs: toMs + 1,
  });
  const settled = settledAtMs(track);
  const writer = new AlertBlockWriter();
  const alerts = visits.flatMap(({ visit, alerts, evidence }) => {
    if (stored.some((other) => isKnown(visit, other))) return [];
    if (settled(...evidence) <= completeAtMs) return alerts;
    remainder.againAtMs = settled(...evidence);
    return [];
  });
  for (const alert of alerts.sort((a, b) => a.sequence - b.sequence)) writer.add(alert);
  if (alerts.length > 0) {
    await log.append([
      { topic: 'events', partition, value: packAlerts(writer.finish()), weight: alerts.length },
    ]);
  }
  return remainder;
}

/** Reads further and further around the backlog, until no visit that it touches runs off either end. */
async function findWholeVisits(
  { runtime: { history }, catalogue }: Context,
  vehicleId: string,
  { fromMs, toMs }: Backlog,
  within: StoredPosition[],
): Promise<BacklogFindings & { track: StoredPosition[] }> {
  for (let limit = FIRST_SURROUNDING_POSITIONS; ; limit *= 8) {
    const [before, after] = await Promise.all([
      scanHistory(history, POSITIONS, { vehicleId, toMs: fromMs, descending: true, limit }),
      scanHistory(history, POSITIONS, { vehicleId, fromMs: toMs + 1, limit }),
    ]);
    const track = [...before.reverse(), ...within, ...after];
    const found = findBacklogVisits(catalogue, track, Date.now());
    const endPlace = before.length + within.length;
    const touched = found.visits.filter(
      ({ evidence: [fromPlace, toPlace] }) => fromPlace < endPlace && toPlace >= before.length,
    );
    const visits = touched.filter(({ evidence: [fromPlace] }) => fromPlace >= 0 || before.length < limit);
    const undecidedPlaces = found.undecidedPlaces.filter((place) => place <= endPlace);
    const isCutAtEnd = undecidedPlaces.length > 0 && after.length === limit;
    if (limit >= MAX_SURROUNDING_POSITIONS || (visits.length === touched.length && !isCutAtEnd)) {
      return { track, visits, undecidedPlaces: isCutAtEnd ? [] : undecidedPlaces };
    }
  }
}
