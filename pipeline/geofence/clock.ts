import { LIMITS } from '../../schemas/limits.ts';
import type { PositionRow } from '../stream/blocks/position-block.ts';
import { ROLLOVER_MS, ZONE_STEP_MS } from '../stream/blocks/recorded-clock.ts';
import { DAY_MS } from '../text/day.ts';
import type { Vehicle } from '../vehicles/vehicle.ts';
import { isRecent, keepsPace, remember } from './arrival.ts';
import { type StuckClock, stuckTime } from './clock-stuck.ts';

/** What is known to be wrong with a tracker's clock. */
export interface ClockFaults {
  hasRolledOver?: boolean;
  /** It has moved. The times that it gives from `fromMs` on need `byMs` added. */
  shift?: { byMs: number; fromMs: number };
  stuck?: StuckClock;
}

/** How near to our clock a mended time must be, if nothing else shows that the tracker is live. */
const FIRST_FIX_WINDOW_MS = 2 * 60_000;
const MAX_ROLLED_BACKLOG_MS = 30 * DAY_MS;
/** A time that is ahead by no more than this and the usual interval is believed. */
const MAX_LEAP_MS = 60_000;
/** A time this near to ours is right. */
export const AGREEMENT_MS = 10_000;

/**
 * Mends the time of a position whose tracker has a wrong clock, and keeps the original as `deviceTimeMs`.
 * A position that is taken as it is made, with one time on both clocks, is never mended.
 */
export function mendTime(vehicle: Vehicle, position: PositionRow): void {
  const { timeMs } = position;
  // A rollover within one request has been mended already. The vehicle's backlog may need the same.
  if (timeMs - position.deviceTimeMs > ROLLOVER_MS / 2) {
    vehicle.setNote('clock', { hasRolledOver: true });
    return;
  }
  const lagMs = position.receivedAtMs - timeMs;
  const isNext = timeMs > vehicle.timeMs && position.deviceTimeMs !== vehicle.timeMs;
  if (isNext && lagMs >= -MAX_LEAP_MS && lagMs < ROLLOVER_MS / 2 && !vehicle.notes?.clock) return;
  position.timeMs =
    stuckTime(vehicle, position) ?? shiftedTime(vehicle, position) ?? unshiftedTime(vehicle, position);
  if (position.timeMs !== timeMs && Number.isNaN(position.deviceTimeMs)) position.deviceTimeMs = timeMs;
}

function shiftedTime(vehicle: Vehicle, position: PositionRow): number | undefined {
  const shift = vehicle.notes?.clock?.shift;
  const { timeMs } = position;
  if (!shift || timeMs < shift.fromMs || isRight(vehicle, position)) return undefined;
  const shiftedMs = timeMs + shift.byMs;
  // After the hour that repeats when summer time ends, local times are right again.
  const isPastRepeat =
    shift.byMs % ZONE_STEP_MS === 0 &&
    timeMs > vehicle.timeMs &&
    timeMs - vehicle.timeMs <= 2 * vehicle.intervalMs;
  return isPastRepeat || leaps(vehicle, shiftedMs, position.receivedAtMs) ? undefined : shiftedMs;
}

function unshiftedTime(vehicle: Vehicle, position: PositionRow): number {
  const { timeMs, receivedAtMs } = position;
  const rolledMs = rolledOverTime(vehicle, position);
  if (rolledMs !== undefined) {
    if (rolledMs > vehicle.timeMs || !vehicle.notes?.clock) vehicle.setNote('clock', { hasRolledOver: true });
    return rolledMs;
  }
  if (isRecent(vehicle, position)) return timeMs;
  if (leaps(vehicle, timeMs, receivedAtMs)) {
    const mendedMs = Math.max(vehicle.timeMs, receivedAtMs);
    vehicle.setNote('clock', { shift: { byMs: mendedMs - timeMs, fromMs: timeMs } });
    remember(vehicle, position);
    return mendedMs;
  }
  // A clock that was followed while it ran ahead has been corrected.
  const wasAhead =
    vehicle.watermarkMs >= vehicle.timeMs && vehicle.timeMs - vehicle.receivedAtMs > 2 * AGREEMENT_MS;
  if (wasAhead && isRight(vehicle, position)) vehicle.watermarkMs = Math.min(vehicle.watermarkMs, timeMs);
  if (timeMs >= vehicle.watermarkMs && vehicle.notes?.clock) vehicle.setNote('clock', undefined);
  return timeMs;
}

function rolledOverTime(vehicle: Vehicle, { timeMs, receivedAtMs }: PositionRow): number | undefined {
  const mendedMs = timeMs + Math.round((receivedAtMs - timeMs) / ROLLOVER_MS) * ROLLOVER_MS;
  const lagMs = receivedAtMs - mendedMs;
  if (mendedMs === timeMs || lagMs < -LIMITS.clockAheadMs) return undefined;
  const sinceLastMs = mendedMs - vehicle.timeMs;
  const isLive = lagMs <= LIMITS.clockAheadMs;
  let hasRolledOver: boolean;
  if (Number.isNaN(sinceLastMs)) hasRolledOver = Math.abs(lagMs) <= FIRST_FIX_WINDOW_MS;
  else if (vehicle.notes?.clock) hasRolledOver = sinceLastMs >= -MAX_ROLLED_BACKLOG_MS;
  else if (sinceLastMs < ROLLOVER_MS / 2)
    hasRolledOver = isLive || (sinceLastMs >= 0 && sinceLastMs <= DAY_MS);
  // Its whole track is as old. A recording would come faster than it was made.
  else hasRolledOver = isLive && keepsPace(timeMs - vehicle.timeMs, receivedAtMs - vehicle.receivedAtMs);
  return hasRolledOver ? mendedMs : undefined;
}

/** Whether a time is well ahead both of our clock, and of where the vehicle's own should be by now. */
function leaps(vehicle: Vehicle, timeMs: number, receivedAtMs: number): boolean {
  const expectedMs = Math.max(receivedAtMs, vehicle.timeMs + (receivedAtMs - vehicle.receivedAtMs));
  return timeMs - expectedMs > MAX_LEAP_MS + (vehicle.intervalMs || 0);
}

/** One position of a backlog can agree with our clock by chance, so it must also have come by itself. */
function isRight(vehicle: Vehicle, { timeMs, receivedAtMs }: PositionRow): boolean {
  const heardAtMs = vehicle.notes?.older?.upload.receivedAtMs ?? vehicle.receivedAtMs;
  return (
    Math.abs(receivedAtMs - timeMs) <= AGREEMENT_MS &&
    receivedAtMs - heardAtMs > (vehicle.intervalMs || 0) / 2
  );
}
