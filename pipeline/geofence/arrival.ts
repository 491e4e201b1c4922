import type { PositionRow } from '../stream/blocks/position-block.ts';
import type { Vehicle } from '../vehicles/vehicle.ts';
import { forgetPassedSwitches } from './former-switch.ts';
import { forget } from './rule-states.ts';

/** What a message is to its vehicle. This is the one place that decides which position is the newest. */
export type Arrival = 'new' | 'late' | 'repeat' | 'sign-of-life';

/** How many positions are remembered that a clock has dated ahead, and how many that share one time. */
const MAX_RECENT_POSITIONS = 12;
const MAX_TIES = 256;
const STEADY_POSITIONS = 3;
const MAX_DISTRUST_MS = 60_000;

/** A repeat of a position from before the watermark counts as late here. The history knows it by its id. */
export function arrivalOf(vehicle: Vehicle, position: PositionRow): Arrival {
  if (position.signOfLife) return 'sign-of-life';
  if (position.timeMs < vehicle.watermarkMs) return 'late';
  return repeatsLastFix(vehicle, position) || isRecent(vehicle, position) ? 'repeat' : 'new';
}

export function isRecent({ notes }: Vehicle, { timeMs, latitude, longitude }: PositionRow): boolean {
  const recent = notes?.recent;
  for (let at = 0; recent && at < recent.length; at += 3) {
    if (recent[at] === timeMs && recent[at + 1] === latitude && recent[at + 2] === longitude) return true;
  }
  return false;
}

/** Makes the position a repeat if it comes again with the time that it has now. */
export function remember(vehicle: Vehicle, { timeMs, latitude, longitude }: PositionRow): void {
  vehicle.setNote('recent', [...(vehicle.notes?.recent ?? []), timeMs, latitude, longitude]);
}

export function repeatsLastFix(vehicle: Vehicle, { timeMs, latitude, longitude }: PositionRow): boolean {
  return timeMs === vehicle.timeMs && latitude === vehicle.latitude && longitude === vehicle.longitude;
}

/** Makes a new position the vehicle's last, and numbers it among those with the same time. */
export function moveTo(vehicle: Vehicle, position: PositionRow): void {
  vehicle.watermarkMs = Math.max(vehicle.watermarkMs, trustedTimeMs(vehicle, position));
  if (vehicle.notes || vehicle.timeMs >= vehicle.watermarkMs) {
    const recent = updateRecent(vehicle, position.timeMs);
    position.tie = recent.filter((value, at) => at % 3 === 0 && value === position.timeMs).length;
    const isTied = position.timeMs === vehicle.timeMs;
    vehicle.setNote('tiedSinceMs', isTied ? (vehicle.notes?.tiedSinceMs ?? vehicle.receivedAtMs) : undefined);
    if (!isTied) vehicle.setNote('untiedIntervalMs', undefined);
    vehicle.setNote('lastSign', undefined);
    // A request is sorted, so what followed a clock's step back within it has come before this position.
    const older = vehicle.notes?.older;
    const isOfRequest =
      older?.sinceMs === position.receivedAtMs && older.positions[0].receivedAtMs === older.sinceMs;
    if (!isOfRequest) vehicle.setNote('older', undefined);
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

/**
 * Whether a heartbeat was made before the vehicle's newest message, so that its attributes are out of date. A clock that
 * is known to be wrong cannot show that. Nor can a fault's time, which is often that of the last fix.
 */
export function isOldHeartbeat(
  { watermarkMs, notes }: Vehicle,
  { signOfLife, timeMs }: PositionRow,
): boolean {
  if (signOfLife !== 'heartbeat' || notes?.clock) return false;
  const last = notes?.lastSign;
  return (
    timeMs < watermarkMs || (last?.isReckoned === false && timeMs < Math.min(last.timeMs, last.receivedAtMs))
  );
}

/** Notes a message that has no new fix. Unless it reports a fault, it shows that the tracker still works. */
export function noteSignOfLife(vehicle: Vehicle, { timeMs, receivedAtMs, signOfLife }: PositionRow): void {
  vehicle.reportedAtMs = receivedAtMs;
  if (signOfLife === 'fault') return;
  const last = vehicle.notes?.lastSign ?? vehicle;
  // A repeat has the time of its fix, so its own time is reckoned from how long after that fix it reached us.
  const heardAtMs = Math.max(timeMs, last.timeMs + (receivedAtMs - last.receivedAtMs));
  if (!(heardAtMs > last.timeMs)) return;
  vehicle.setNote('lastSign', { timeMs: heardAtMs, receivedAtMs, isReckoned: heardAtMs > timeMs });
  for (const stay of vehicle.stays ?? []) forget(stay, 'heard');
}

/** Whether time has passed alike on both clocks. A backlog comes faster than it was made. */
export function keepsPace(elapsedMs: number, ourElapsedMs: number): boolean {
  return elapsedMs > 0 && Math.abs(elapsedMs - ourElapsedMs) <= 0.3 * elapsedMs;
}

/**
 * A clock that runs ahead says only that the position was made before it arrived, and not how long before. The
 * further ahead it is, the more room is left for the corrected positions that follow. A clock that stays ahead is
 * trusted after a few positions, so that they need not all be remembered.
 */
function trustedTimeMs(vehicle: Vehicle, { timeMs, deviceTimeMs, receivedAtMs }: PositionRow): number {
  const hasLeapt = deviceTimeMs > timeMs && deviceTimeMs === vehicle.notes?.clock?.shift?.fromMs;
  const aheadMs = (hasLeapt ? deviceTimeMs : timeMs) - receivedAtMs;
  if (aheadMs <= 0) return timeMs;
  const wasTrusted = vehicle.watermarkMs >= vehicle.timeMs && vehicle.timeMs > vehicle.receivedAtMs;
  const isSteady =
    (vehicle.notes?.recent?.length ?? 0) >= 3 * STEADY_POSITIONS &&
    keepsPace(timeMs - vehicle.timeMs, receivedAtMs - vehicle.receivedAtMs);
  return !hasLeapt && (wasTrusted || isSteady) ? timeMs : receivedAtMs - Math.min(aheadMs, MAX_DISTRUST_MS);
}

/** Adds the vehicle's last position to its recent ones, and drops those that the watermark has passed. */
function updateRecent(vehicle: Vehicle, nextTimeMs: number): number[] {
  const all = [...(vehicle.notes?.recent ?? []), vehicle.timeMs, vehicle.latitude, vehicle.longitude];
  // What is dropped for want of room must count as late from now on, or it would be judged twice.
  const droppedMs = all.at(-3 * (MAX_RECENT_POSITIONS + 1)) ?? Number.NaN;
  if (droppedMs >= vehicle.watermarkMs) vehicle.watermarkMs = Math.min(droppedMs + 1, nextTimeMs);
  const recent = all.filter((_, at) => all[at - (at % 3)] >= vehicle.watermarkMs).slice(-3 * MAX_TIES);
  vehicle.setNote('recent', recent.length > 0 ? recent : undefined);
  return recent;
}
