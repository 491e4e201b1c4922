import { readFenceLabel } from '../../schemas/records/fence-label.ts';
import type { CloseReason } from '../../schemas/rules.ts';
import type { CatalogueView } from '../fences/catalogue-view.ts';
import { LiveFence } from '../fences/live-fence.ts';
import type { StayBudget } from '../fences/stay-budget.ts';
import { changesHands } from '../vehicles/last-position.ts';
import type { Vehicle } from '../vehicles/vehicle.ts';
import type { Alerts } from './alerts.ts';
import { formerSwitchMs, keepSwitch } from './former-switch.ts';
import { forget } from './rule-states.ts';
import { RULES } from './rules/all.ts';
import { isMoving } from './rules/gap.ts';
import { showsChange } from './rules/presence.ts';
import { type FenceMark, Stay } from './stay.ts';
import { abandon, checkLastPosition, isInside, isWorthKeeping, judgedAtMs } from './visit-steps.ts';

/** Positions that arrive this long after they were made are a recording, in which "now" means nothing. */
const RECORDING_AGE_MS = 24 * 60 * 60_000;

/**
 * Brings a vehicle's stays in line with the edits made after `sinceVersion`, at its last position.
 * It also sets the vehicle's profile, and drops its attributes if it has changed hands.
 */
export function recheck(
  catalogue: CatalogueView,
  alerts: Alerts,
  vehicle: Vehicle<FenceMark>,
  sinceVersion: number,
  budget: StayBudget,
): void {
  const profile = catalogue.profileOf(vehicle.id);
  // Even a visit to an admin's fence ends, since the earlier owner must not learn how it went on.
  const hasChangedHands = changesHands(vehicle.owner, profile.owner);
  vehicle.profile = hasChangedHands ? { owner: vehicle.owner, tags: [] } : profile;
  if (hasChangedHands) vehicle.attributes = undefined;
  const wasReassigned = hasChangedHands || catalogue.registrationVersion(vehicle.id) > sinceVersion;

  const stays = new Map<LiveFence, Stay>();
  const edited: Stay[] = [];
  for (const stay of vehicle.stays ?? []) {
    const fence = currentVersionOf(stay.fence, catalogue);
    const isEdited = fence?.version !== stay.fence.version;
    if (!fence) drop(alerts, vehicle, stay, 'deleted');
    else if (hasChangedHands || ((isEdited || wasReassigned) && !fence.appliesTo(vehicle.id, profile))) {
      drop(alerts, vehicle, stay, profile.isRetired && !hasChangedHands ? 'retired' : 'reassigned');
    } else if (fence.rule !== stay.fence.rule || fence.kind !== stay.fence.kind)
      drop(alerts, vehicle, stay, 'reshaped');
    else {
      const carried = Object.assign(stay, { fence });
      stays.set(fence, carried);
      if (isEdited) edited.push(carried);
    }
  }
  vehicle.profile = profile;
  if (Number.isNaN(vehicle.latitude)) return;

  const current = vehicle as Vehicle;
  const held = [...stays.values()];
  const foundCount = catalogue.scopes.lookUp(vehicle.id, profile, vehicle.latitude, vehicle.longitude);
  for (const fence of catalogue.scopes.found.slice(0, foundCount)) {
    if (stays.has(fence) || !(wasReassigned || fence.version > sinceVersion)) continue;
    const stay = new Stay(fence);
    stay.switchedAtMs = formerSwitchMs(vehicle, fence);
    edited.push(stay);
  }
  // Exits come before enters. A visit's id depends on its place in this order, so the index must not decide that.
  edited.sort((a, b) => Number(b.isOpen) - Number(a.isOpen) || a.fence.version - b.fence.version);
  for (const stay of edited) {
    const isNew = !stays.has(stay.fence);
    if (isNew && !budget.admits(vehicle, held, stay.fence)) continue;
    judgeAgain(alerts, current, stay);
    if (isNew && isWorthKeeping(stay, vehicle)) held.push(stay);
  }
  const kept = held.filter((stay) => isWorthKeeping(stay, vehicle));
  vehicle.stays = kept.length > 0 ? kept : undefined;
}

export function currentVersionOf(mark: FenceMark, catalogue: CatalogueView): LiveFence | undefined {
  const { owner, id } = mark instanceof LiveFence ? mark : readFenceLabel(mark.label);
  return catalogue.fence(owner, id);
}

function drop(alerts: Alerts, vehicle: Vehicle<FenceMark>, stay: Stay<FenceMark>, reason: CloseReason): void {
  if (reason === 'reassigned') abandon(alerts, vehicle, stay, reason);
  else endAtEdit(alerts, vehicle, stay, reason);
  keepSwitch(vehicle, stay);
}

/** A resting vehicle was there until the edit. Of any other, nothing is known past its last position. */
export function endAtEdit(
  alerts: Alerts,
  vehicle: Vehicle<FenceMark>,
  stay: Stay<FenceMark>,
  reason: CloseReason,
): void {
  const hasStayed = stay.isOpen && !stay.pending && !isMoving(vehicle) && !isRecording(vehicle);
  if (hasStayed) stay.switchedAtMs = Math.max(stay.switchedAtMs, alerts.editedAtMs);
  abandon(alerts, vehicle, stay, reason, stay.switchedAtMs);
}

function isRecording({ receivedAtMs, timeMs }: Vehicle<FenceMark>): boolean {
  return receivedAtMs - timeMs > RECORDING_AGE_MS;
}

export function judgeAgain(alerts: Alerts, vehicle: Vehicle, stay: Stay): void {
  const { fence } = stay;
  forget(
    stay,
    'unset',
    RULES.filter((rule) => !fence.rules.includes(rule)),
  );
  const span = fence.arming?.spanAt(
    Math.max(judgedAtMs(stay, vehicle), isRecording(vehicle) ? 0 : alerts.editedAtMs),
  );
  // What an edit raises is never dated before what the clock has raised, or the alerts would not alternate in time.
  const switchedAtMs = Math.max(span?.fromMs ?? 0, stay.switchedAtMs);
  stay.switchedAtMs = switchedAtMs > vehicle.timeMs ? switchedAtMs : 0;
  if (span && !span.isArmed) abandon(alerts, vehicle, stay, 'disarmed', stay.switchedAtMs);
  else if (!fence.matches(vehicle.attributes?.values)) endAtEdit(alerts, vehicle, stay, 'reassigned');
  else if (!stay.isOpen) checkLastPosition(alerts, vehicle, stay, vehicle.alertCount + 1);
  else if (!showsChange(fence, true, vehicle, isInside(stay, vehicle))) stay.pending = undefined;
  // An exit that was already waiting to be confirmed is the vehicle's doing, and goes on waiting.
  else if (!stay.pending || fence.confirmMs === 0) endAtEdit(alerts, vehicle, stay, 'reshaped');
}
