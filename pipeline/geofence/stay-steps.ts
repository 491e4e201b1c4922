import type { CloseReason } from '../../schemas/alert.ts';
import type { Alerts } from './alerts.ts';
import { confirm } from './rules/confirmation.ts';
import { isEngaged, showsChange } from './rules/presence.ts';
import { alwaysListens } from './rules/silence.ts';
import type { Change, FenceMark, Fix, Stay, Vehicle } from './stay.ts';

/** Opens or closes the stay's visit, if what is shown counts yet. */
export function applyChange(alerts: Alerts, vehicle: Vehicle, stay: Stay, shown: Change | undefined): void {
  const change = confirm(stay, shown);
  if (!change) return;
  if (stay.isOpen) alerts.close(vehicle, stay, change, Math.max(change.timeMs, stay.startMs));
  else alerts.open(vehicle, stay, change);
  stay.hasDwelt = false;
}

/** Ends whatever is under way because the fence no longer counts, and not because the vehicle moved. */
export function abandon(
  alerts: Alerts,
  vehicle: Vehicle<FenceMark>,
  stay: Stay<FenceMark>,
  reason: CloseReason,
  notBeforeMs = 0,
): void {
  stay.pending = undefined;
  stay.speedingAtMs = 0;
  stay.hasDwelt = false;
  if (stay.isOpen)
    alerts.close(vehicle, stay, vehicle, Math.max(vehicle.timeMs, stay.startMs, notBeforeMs), reason);
}

/** Checks a fence that has just come to count against where the vehicle already is. */
export function checkLastPosition(alerts: Alerts, vehicle: Vehicle, stay: Stay, cause: number): void {
  const isShown = showsChange(stay.fence, false, vehicle, isInside(stay, vehicle));
  const change = changeAt(vehicle, true, cause);
  change.timeMs = judgedAtMs(stay, vehicle);
  applyChange(alerts, vehicle, stay, isShown ? change : undefined);
}

export function changeAt(at: Fix, initial: boolean, cause: number): Change {
  const { timeMs, latitude, longitude, speedKmh, accuracyMeters } = at;
  return { timeMs, latitude, longitude, speedKmh, accuracyMeters, initial, cause };
}

/** The time that the stay has reached, which says whether its fence is armed. */
export function judgedAtMs(stay: Stay, vehicle: Vehicle): number {
  return Math.max(vehicle.timeMs, stay.switchedAtMs);
}

export function isInside(stay: Stay, at: Fix): boolean {
  return stay.fence.shape.contains(at.latitude, at.longitude);
}

/** Whether the stay holds anything, or has a timer to come, with the vehicle at this position. */
export function isWorthKeeping(stay: Stay, at: Fix): boolean {
  const { fence } = stay;
  if (stay.isOpen || stay.pending || stay.speedingAtMs > 0 || stay.switchedAtMs > at.timeMs) return true;
  if (alwaysListens(fence)) return true;
  const willSwitch = fence.arming !== undefined && Number.isFinite(fence.arming.spanAt(at.timeMs).toMs);
  return willSwitch && isEngaged(fence, isInside(stay, at));
}
