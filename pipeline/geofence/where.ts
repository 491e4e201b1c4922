import type { CatalogueView } from '../fences/catalogue-view.ts';
import type { StayBudget } from '../fences/stay-budget.ts';
import type { PositionRow } from '../stream/blocks/position-block.ts';
import type { Vehicle } from '../vehicles/vehicle.ts';
import type { Alerts } from './alerts.ts';
import { forget } from './rule-states.ts';
import { showsChange } from './rules/presence.ts';
import { Stay, type Transition } from './stay.ts';
import { applyTransition, checkLastPosition, isInside, isWorthKeeping, transitionAt } from './visit-steps.ts';

// A fence with `where` applies while a vehicle's attributes match. So a visit can begin or end though no one moved.

/** Lets a vehicle that does not match leave the fence. If it has also crossed the boundary, that is the cause. */
export function leaveUnmatched(alerts: Alerts, vehicle: Vehicle, stay: Stay, at: Transition): void {
  if (stay.isOpen && !showsChange(stay.fence, true, at, isInside(stay, at))) at.reason = 'unmatched';
  applyTransition(alerts, vehicle, stay, stay.isOpen ? at : undefined);
  forget(stay, 'abandoned');
}

/** Applies a message with no new fix, whose attributes the vehicle has taken, at the vehicle's last position. */
export function judgeAttributes(
  { view: { scopes }, alerts }: { view: CatalogueView; alerts: Alerts },
  budget: StayBudget,
  vehicle: Vehicle,
  message: PositionRow,
): void {
  // An older message has been sent again, or says nothing of the present.
  const newestMs = Math.max(
    Math.min(vehicle.watermarkMs, vehicle.receivedAtMs),
    vehicle.notes?.matchedAtMs ?? 0,
  );
  if (!(message.timeMs >= newestMs)) return;
  const held = vehicle.stays ?? [];
  const stays = held.filter(({ fence }) => fence.where).sort((a, b) => Number(b.isOpen) - Number(a.isOpen));
  const foundCount = scopes.lookUp(vehicle.id, vehicle.profile, vehicle.latitude, vehicle.longitude);
  for (const { fence } of stays) fence.stamp = scopes.stamp + 1;
  const found = scopes.found
    .slice(0, foundCount)
    .filter(({ where, stamp }) => where && stamp === scopes.stamp);
  const heldCount = stays.length;
  for (const fence of found.sort((a, b) => a.version - b.version)) stays.push(new Stay(fence));
  if (stays.length === 0) return;

  const countBefore = vehicle.alertCount;
  for (const [place, stay] of stays.entries()) {
    if (place >= heldCount && !budget.admits(vehicle, held, stay.fence)) continue;
    judgeStay(alerts, vehicle, stay, Math.max(heardAtMs(vehicle, message), stay.switchedAtMs));
    if (place >= heldCount && isWorthKeeping(stay, vehicle)) held.push(stay);
  }
  const kept = held.filter((stay) => isWorthKeeping(stay, vehicle));
  vehicle.stays = kept.length > 0 ? kept : undefined;
  if (vehicle.alertCount > countBefore && message.timeMs > vehicle.timeMs)
    vehicle.setNote('matchedAtMs', message.timeMs);
}

/** When a message with no new fix was sent. A repeat has the time of its fix, so its own can only be reckoned. */
export function heardAtMs(vehicle: Vehicle, { timeMs, receivedAtMs }: PositionRow): number {
  return timeMs <= vehicle.timeMs
    ? vehicle.timeMs + Math.max(0, receivedAtMs - vehicle.receivedAtMs)
    : timeMs;
}

function judgeStay(alerts: Alerts, vehicle: Vehicle, stay: Stay, timeMs: number): void {
  const { fence, isOpen } = stay;
  if (fence.arming?.spanAt(timeMs).isArmed === false) return;
  // Like an edit, it can open several visits at one position. The cause tells them apart.
  const cause = vehicle.alertCount + 1;
  if (!fence.matches(vehicle.attributes?.values))
    leaveUnmatched(alerts, vehicle, stay, transitionAt(vehicle, false, 0, timeMs));
  else if (!isOpen) checkLastPosition(alerts, vehicle, stay, cause, timeMs);
  else if (stay.pending?.reason) stay.pending = undefined;
  if (stay.isOpen !== isOpen) stay.switchedAtMs = timeMs;
}
