import type { StoredPosition } from '../../../schemas/position.ts';
import { isoTime } from '../../text/iso-text.ts';
import { derivedId } from './ids.ts';
import type { PositionRow } from './position-block.ts';
import { showProfile } from './profile.ts';

/** A position as users see it. */
export function showPosition(row: PositionRow): StoredPosition {
  const position: StoredPosition = {
    vehicleId: row.vehicleId,
    latitude: row.latitude,
    longitude: row.longitude,
    timestamp: isoTime(row.timeMs),
  };
  if (!Number.isNaN(row.speedKmh)) position.speed = row.speedKmh;
  if (!Number.isNaN(row.heading)) position.heading = row.heading;
  if (!Number.isNaN(row.accuracyMeters)) position.accuracy = row.accuracyMeters;
  if (row.attributes !== '') position.attributes = JSON.parse(row.attributes);
  showProfile(position, row.profile);
  if (row.late) {
    position.late = true;
    position.receivedAt = isoTime(row.receivedAtMs);
  }
  return position;
}

export function positionId(row: PositionRow): string {
  return derivedId(row.timeMs, row.vehicleId, row.latitude, row.longitude);
}
