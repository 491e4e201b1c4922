import type { PositionRow } from '../stream/blocks/position-block.ts';
import type { Vehicle } from '../vehicles/vehicle.ts';
import { forgetPassedSwitches } from './former-switch.ts';
import { forget } from './rule-states.ts';

/** What a message is to its vehicle. This is the one place that decides which position is the newest. */
export type Arrival = 'new' | 'late' | 'repeat' | 'sign-of-life';

const MAX_RECENT_POSITIONS = 256;
const MAX_DISTRUST_MS = 60_000;

/** A repeat of a position from before the watermark counts as late here. The history knows it by its id. */
export function arrivalOf(vehicle: Vehicle, position: PositionRow): Arrival {
  if (position.signOfLife) return 'sign-of-life';
  const { timeMs, latitude, longitude } = position;
  if (timeMs < vehicle.watermarkMs) return 'late';
  if (repeatsLastFix(vehicle, position)) return 'repeat';
  const recent = vehicle.notes?.recent;
  for (let at = 0; recent && at < recent.length; at += 3) {
    if (recent[at] === timeMs && recent[at + 1] === latitude && recent[at + 2] === longitude) return 'repeat';
  }
  return 'new';
}

export function repeatsLastFix(vehicle: Vehicle, { timeMs, latitude, longitude }: PositionRow): boolean {
  return timeMs === vehicle.timeMs && latitude === vehicle.latitude && longitude === vehicle.longitude;
}

/** Makes a new position the vehicle's last, and numbers it among those with the same time. */
export function moveTo(vehicle: Vehicle, position: PositionRow): void {
  vehicle.watermarkMs = Math.max(vehicle.watermarkMs, trustedTimeMs(position));
  if (vehicle.notes || vehicle.timeMs >= vehicle.watermarkMs) {
    const recent = recentPositions(vehicle);
    position.tie = recent.filter((value, at) => at % 3 === 0 && value === position.timeMs).length;
    vehicle.setNote('recent', recent.length > 0 ? recent : undefined);
    vehicle.setNote('lastSign', undefined);
    forgetPassedSwitches(vehicle);
  }
  vehicle.timeMs = position.timeMs;
  vehicle.latitude = position.latitude;
  vehicle.longitude = position.longitude;
  vehicle.speedKmh = position.speedKmh;
  vehicle.heading = position.heading;
  vehicle.accuracyMeters = position.accuracyMeters;
  vehicle.receivedAtMs = position.receivedAtMs;
  vehicle.reportedAtMs = Math.min(position.timeMs, position.receivedAtMs);
  vehicle.isExpired = false;
}

/** Notes a message that has no new fix. Unless it reports a fault, it shows that the tracker still works. */
export function noteSignOfLife(vehicle: Vehicle, { timeMs, receivedAtMs, signOfLife }: PositionRow): void {
  vehicle.reportedAtMs = receivedAtMs;
  if (signOfLife === 'fault') return;
  const last = vehicle.notes?.lastSign ?? vehicle;
  // A repeat has the time of its fix, so its own time is reckoned from how long after that fix it reached us.
  const heardAtMs = Math.max(timeMs, last.timeMs + (receivedAtMs - last.receivedAtMs));
  if (!(heardAtMs > last.timeMs)) return;
  vehicle.setNote('lastSign', { timeMs: heardAtMs, receivedAtMs });
  for (const stay of vehicle.stays ?? []) forget(stay, 'heard');
}

/**
 * A clock that runs ahead says only that the position was made before it arrived, and not how long before. The
 * further ahead it is, the more room is left for the corrected positions that follow.
 */
function trustedTimeMs({ timeMs, receivedAtMs }: PositionRow): number {
  const aheadMs = timeMs - receivedAtMs;
  return aheadMs > 0 ? receivedAtMs - Math.min(aheadMs, MAX_DISTRUST_MS) : timeMs;
}

/** The vehicle's recent positions and its last one, less those that the watermark has passed. */
function recentPositions({ notes, timeMs, latitude, longitude, watermarkMs }: Vehicle): number[] {
  const all = [...(notes?.recent ?? []), timeMs, latitude, longitude];
  return all.filter((_, at) => all[at - (at % 3)] >= watermarkMs).slice(-3 * MAX_RECENT_POSITIONS);
}
