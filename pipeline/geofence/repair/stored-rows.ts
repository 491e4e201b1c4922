import type { Alert, Visit } from '../../../schemas/alert.ts';
import { NO_OWNER } from '../../../schemas/keys.ts';
import type { StoredPosition } from '../../../schemas/position.ts';
import { AlertRow } from '../../../schemas/records/alert.ts';
import { LIMIT_SETTINGS, writeFenceLabel } from '../../../schemas/records/fence-label.ts';
import { gapsOf, writeGaps } from '../../../schemas/records/gaps.ts';
import { PositionRow } from '../../../schemas/records/position.ts';
import type { Profile } from '../../../schemas/records/profile.ts';
import { VISITS, VisitRow } from '../../../schemas/records/visit.ts';
import type { LiveFence } from '../../fences/live-fence.ts';

// The history answers with what users see. These functions turn that back into rows.

/** A visit's `cause` is not stored on a cluster, so it is found from the id. It is at most a count of alerts. */
export const MAX_CAUSE = 1_000_000;

/** A copy of an alert that belongs to the given visit. */
export function alertIn(visit: VisitRow, alert: Partial<AlertRow>): AlertRow {
  return Object.assign(new AlertRow(), alert, {
    visitStartMs: visit.timeMs,
    visitLatitude: visit.latitude,
    visitLongitude: visit.longitude,
    visitCause: visit.cause,
    visitGaps: visit.gaps,
    initial: visit.initial,
  });
}

export function visitRowOf(visit: Visit, fence: LiveFence): VisitRow {
  const { type, vehicleId, latitude, longitude, initial = false, late = false, reason } = visit;
  const row = Object.assign(new VisitRow(), { type, vehicleId, latitude, longitude, initial, late, reason });
  row.timeMs = Date.parse(visit.start);
  row.endMs = visit.end === null ? Infinity : Date.parse(visit.end);
  row.gaps = writeGaps(gapsOf(visit));
  row.fenceLabel = fence.label;
  row.profile = profileOf(visit);
  while (row.cause < MAX_CAUSE && VISITS.id(row) !== visit.id) row.cause++;
  return row;
}

export function alertRowOf(alert: Alert, visit: VisitRow): AlertRow {
  const { type, vehicleId, latitude, longitude, late = false, reason, supersedes = '', center } = alert;
  const limit = alert.limitKmh ?? alert.limitSeconds;
  const fenceLabel = writeFenceLabel({
    owner: alert.fenceOwner,
    id: alert.fenceId,
    name: alert.fenceName,
    radiusMeters: alert.thresholdMeters,
    ...(limit !== undefined && { [LIMIT_SETTINGS[type as keyof typeof LIMIT_SETTINGS]]: limit }),
    geometry: center
      ? { type: 'Point', coordinates: [center.longitude, center.latitude] }
      : { type: 'Polygon', coordinates: [] },
  });
  return alertIn(visit, {
    ...{ type, vehicleId, latitude, longitude, late, reason, supersedes, fenceLabel },
    profile: profileOf(alert),
    vehicleName: alert.vehicleName ?? '',
    attributes: JSON.stringify(alert.attributes) ?? '',
    properties: JSON.stringify(alert.properties) ?? '',
    timeMs: Date.parse(alert.timestamp),
    createdAtMs: Date.parse(alert.createdAt),
    speedKmh: alert.speed ?? Number.NaN,
    distanceMeters: alert.distanceMeters ?? Number.NaN,
  });
}

export function profileOf({ owner = NO_OWNER, tags = [] }: { owner?: string; tags?: string[] }): Profile {
  return { owner, tags };
}

export function positionRowOf(position: StoredPosition): PositionRow {
  const { vehicleId, latitude, longitude, late = false, stray = false, attributes } = position;
  const row = Object.assign(new PositionRow(), { vehicleId, latitude, longitude, late, stray });
  row.timeMs = timeOf(position);
  row.receivedAtMs = Date.parse(position.receivedAt ?? '');
  row.deviceTimeMs = Date.parse(position.deviceTime ?? '');
  row.speedKmh = position.speed ?? Number.NaN;
  row.heading = position.heading ?? Number.NaN;
  row.accuracyMeters = position.accuracy ?? Number.NaN;
  row.attributes = attributes ? JSON.stringify(attributes) : '';
  row.profile = profileOf(position);
  return row;
}

export function timeOf({ timestamp }: StoredPosition): number {
  return Date.parse(timestamp);
}
