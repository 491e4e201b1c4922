import type { Visit } from '../../schemas/alert.ts';
import type { StoredPosition } from '../../schemas/position.ts';
import { NO_OWNER } from '../../schemas/scalars.ts';
import { AlertRow } from '../blocks/alert-block.ts';
import { closesVisit, opensVisit, showVisit } from '../blocks/alert-view.ts';
import { PositionRow } from '../blocks/position-block.ts';
import type { Catalogue } from './catalogue.ts';
import { Geofencer } from './geofencer.ts';

/** A visit that a late position opened, with all of its alerts. */
export interface BacklogVisit {
  visit: Visit;
  alerts: AlertRow[];
  /** The places in the track of the positions that opened and closed it; -1 if the track ends before it does. */
  firstPlace: number;
  lastPlace: number;
}

/** Runs a stretch of one vehicle's history through the rules, in the order in which it should have arrived. */
export function findBacklogVisits(
  catalogue: Catalogue,
  track: readonly StoredPosition[],
  nowMs: number,
): BacklogVisit[] {
  const geofencer = new Geofencer(catalogue);
  geofencer.alerts.nowMs = nowMs;
  const position = new PositionRow();
  const places = new Map<number, number>();
  for (const [place, stored] of track.entries()) {
    position.vehicleId = stored.vehicleId;
    position.timeMs = Date.parse(stored.timestamp);
    position.receivedAtMs = position.timeMs;
    position.latitude = stored.latitude;
    position.longitude = stored.longitude;
    position.speedKmh = stored.speed ?? Number.NaN;
    position.accuracyMeters = stored.accuracy ?? Number.NaN;
    if (!places.has(position.timeMs) || stored.late) places.set(position.timeMs, place);
    geofencer.take(position);
  }

  const visits = new Map<string, BacklogVisit>();
  for (const block of geofencer.alerts.take()) {
    for (let index = 0; index < block.rowCount; index++) {
      const alert = new AlertRow().read(block, index);
      alert.late = true;
      // Whether the tracker was silent was settled at the time.
      if (Number.isNaN(alert.visitStartMs) || alert.type === 'silent') continue;
      const visit = showVisit(alert);
      const firstPlace = places.get(alert.visitStartMs) as number;
      const { late, owner = NO_OWNER } = track[firstPlace];
      if (!late || owner !== alert.profile.owner) continue;
      if (opensVisit(alert.type)) visits.set(visit.id, { visit, alerts: [], firstPlace, lastPlace: -1 });
      const found = visits.get(visit.id) as BacklogVisit;
      found.alerts.push(alert);
      if (!closesVisit(alert.type)) continue;
      found.visit = visit;
      found.lastPlace =
        places.get(alert.timeMs) ?? track.findIndex((at) => Date.parse(at.timestamp) >= alert.timeMs);
    }
  }
  return [...visits.values()];
}
