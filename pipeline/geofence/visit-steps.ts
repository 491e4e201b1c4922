import { clipGaps } from '../../schemas/records/gaps.ts';
import type { CloseReason } from '../../schemas/rules.ts';
import type { Vehicle } from '../vehicles/vehicle.ts';
import type { Alerts } from './alerts.ts';
import { forget, stateOf } from './rule-states.ts';
import { confirm } from './rules/confirmation.ts';
import { isGapBefore, isMoving, MIN_GAP_MS, withGap } from './rules/gap.ts';
import { isEngaged, showsChange } from './rules/presence.ts';
import { type FenceMark, type Fix, hasNoVisits, type Stay, type Transition } from './stay.ts';

/** Opens or closes the stay's visit, once what is shown has been confirmed. */
export function applyTransition(
  alerts: Alerts,
  vehicle: Vehicle,
  stay: Stay,
  shown: Transition | undefined,
): void {
  const transition = confirm(stay, shown);
  if (!transition) return;
  if (stay.isOpen) {
    alerts.close(vehicle, stay, transition, Math.max(transition.timeMs, stay.startMs), transition.reason);
    forget(stay, 'visit-end');
  } else alerts.open(vehicle, stay, transition);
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
  forget(stay, 'abandoned');
  if (!stay.isOpen) return;
  const timeMs = Math.max(vehicle.timeMs, stay.startMs, notBeforeMs);
  if (isMoving(vehicle) && timeMs - vehicle.timeMs > MIN_GAP_MS)
    stay.gaps = withGap(stay.gaps, [vehicle.timeMs, timeMs]);
  alerts.close(vehicle, stay, vehicle, timeMs, reason);
  forget(stay, 'visit-end');
}

/** Call it before a position is judged. If the time since the last one is a gap, the visits under way record it. */
export function noteGap(alerts: Alerts, vehicle: Vehicle, position: Fix): void {
  if (!isGapBefore(vehicle, position)) return;
  for (const stay of vehicle.stays ?? []) {
    const startMs = stay.isOpen ? stay.startMs : stay.pending?.timeMs;
    if (startMs === undefined) continue;
    stay.gaps = clipGaps(withGap(stay.gaps, [vehicle.timeMs, position.timeMs]), startMs, Infinity);
    if (stay.isOpen) alerts.revise(vehicle, stay);
  }
}

/** Checks a fence that has just come to count against where the vehicle already is. */
export function checkLastPosition(
  alerts: Alerts,
  vehicle: Vehicle,
  stay: Stay,
  cause: number,
  timeMs = judgedAtMs(stay, vehicle),
): void {
  const { fence } = stay;
  const isShown =
    fence.matches(vehicle.attributes?.values) && showsChange(fence, false, vehicle, isInside(stay, vehicle));
  const transition = transitionAt(vehicle, true, cause, timeMs);
  applyTransition(alerts, vehicle, stay, isShown ? transition : undefined);
}

export function transitionAt(at: Fix, initial: boolean, cause: number, timeMs = at.timeMs): Transition {
  const { latitude, longitude, speedKmh, accuracyMeters } = at;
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
  if (fence.rules.length === 0 && hasNoVisits(fence)) return false;
  if (stay.isOpen || stay.pending || stay.switchedAtMs > at.timeMs) return true;
  if (fence.rules.some((rule) => rule.needsStay?.(fence, stateOf(stay, rule)))) return true;
  const willSwitch = fence.arming !== undefined && Number.isFinite(fence.arming.spanAt(at.timeMs).toMs);
  return willSwitch && isEngaged(fence, isInside(stay, at));
}
