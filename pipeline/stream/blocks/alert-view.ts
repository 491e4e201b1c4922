import type { Alert, AlertType, Visit } from '../../../schemas/alert.ts';
import { NO_OWNER } from '../../../schemas/scalars.ts';
import { isoTime } from '../../text/iso-text.ts';
import type { AlertRow } from './alert-block.ts';
import { type FenceLabel, readFenceLabel } from './fence-label.ts';
import { derivedId } from './ids.ts';
import { showProfile } from './profile.ts';

/** An alert as users see it. */
export function showAlert(row: AlertRow): Alert {
  const fence = readFenceLabel(row.fenceLabel);
  const visitId = Number.isNaN(row.visitStartMs) ? undefined : visitIdOf(row, fence);
  const { type, vehicleId, latitude, longitude } = row;
  const alert: Alert = {
    id: derivedId(row.timeMs, type, vehicleId, fence.owner, fence.id, latitude, longitude, visitId ?? ''),
    type,
    vehicleId,
    fenceId: fence.id,
    fenceName: fence.name,
    timestamp: isoTime(row.timeMs),
    latitude,
    longitude,
    createdAt: isoTime(row.createdAtMs),
  };
  if (visitId !== undefined) alert.visitId = visitId;
  if (!Number.isNaN(row.speedKmh)) alert.speed = row.speedKmh;
  if (!Number.isNaN(row.distanceMeters)) alert.distanceMeters = row.distanceMeters;
  if (fence.thresholdMeters !== undefined) alert.thresholdMeters = fence.thresholdMeters;
  if (fence.center) alert.center = fence.center;
  if (row.initial && type === 'enter') alert.initial = true;
  showCircumstances(alert, row, fence);
  return alert;
}

/** The visit or breach as an alert that opens or closes it leaves it. A closing alert alone tells it all. */
export function showVisit(row: AlertRow): Visit {
  const fence = readFenceLabel(row.fenceLabel);
  // A clock that was ahead and then corrected can date the end before the start.
  const endMs = closesVisit(row.type) ? Math.max(row.timeMs, row.visitStartMs) : undefined;
  const visit: Visit = {
    id: visitIdOf(row, fence),
    type: row.type === 'enter' || row.type === 'exit' ? 'visit' : 'breach',
    vehicleId: row.vehicleId,
    fenceId: fence.id,
    fenceName: fence.name,
    latitude: row.visitLatitude,
    longitude: row.visitLongitude,
    start: isoTime(row.visitStartMs),
    end: endMs === undefined ? null : isoTime(endMs),
    durationSeconds: endMs === undefined ? null : (endMs - row.visitStartMs) / 1000,
  };
  if (row.initial) visit.initial = true;
  showCircumstances(visit, row, fence);
  return visit;
}

export function opensVisit(type: AlertType): boolean {
  return type === 'enter' || type === 'breach';
}

export function closesVisit(type: AlertType): boolean {
  return type === 'exit' || type === 'clear';
}

function visitIdOf(row: AlertRow, fence: FenceLabel): string {
  const { vehicleId, visitLatitude, visitLongitude, visitCause } = row;
  return derivedId(
    row.visitStartMs,
    vehicleId,
    fence.owner,
    fence.id,
    visitLatitude,
    visitLongitude,
    visitCause,
  );
}

function showCircumstances(record: Alert | Visit, row: AlertRow, fence: FenceLabel): void {
  showProfile(record, row.profile);
  if (fence.owner !== NO_OWNER) record.fenceOwner = fence.owner;
  if (row.late) record.late = true;
  if (row.reason !== undefined) record.reason = row.reason;
}
