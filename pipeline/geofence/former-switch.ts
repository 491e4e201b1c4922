import { readFenceLabel } from '../../schemas/records/fence-label.ts';
import { hashText } from '../collections/text-hash.ts';
import type { Vehicle } from '../vehicles/vehicle.ts';
import type { FenceMark, Stay } from './stay.ts';

const MAX_FORMER_SWITCHES = 256;

/**
 * Remembers when a schedule or an edit last switched a stay that is now being dropped.
 *
 * Say that a van parks at 10:00, a schedule ends its visit at 18:00, and the fence is then deleted and drawn again.
 * The new visit must start at 18:00. Dated at the van's last position, it would overlap the first.
 */
export function keepSwitch(vehicle: Vehicle<FenceMark>, { fence, switchedAtMs }: Stay<FenceMark>): void {
  if (switchedAtMs <= Math.max(vehicle.timeMs, formerSwitchMs(vehicle, fence))) return;
  const switches = vehicle.notes?.formerSwitches ?? [];
  vehicle.setNote('formerSwitches', [
    ...switches.slice(1 - MAX_FORMER_SWITCHES),
    [hashOf(fence), switchedAtMs],
  ]);
}

/** 0 if none was kept for a fence with this owner and id. */
export function formerSwitchMs({ notes }: Vehicle<FenceMark>, fence: FenceMark): number {
  if (!notes?.formerSwitches) return 0;
  const wanted = hashOf(fence);
  return notes.formerSwitches.findLast((entry) => entry[0] === wanted)?.[1] ?? 0;
}

/** Once the vehicle has reported from after a switch, no visit can be dated before it. */
export function forgetPassedSwitches(vehicle: Vehicle): void {
  const kept = vehicle.notes?.formerSwitches?.filter(
    ([, switchedAtMs]) => switchedAtMs >= vehicle.watermarkMs,
  );
  if (kept) vehicle.setNote('formerSwitches', kept.length > 0 ? kept : undefined);
}

function hashOf({ label }: FenceMark): number {
  const { owner, id } = readFenceLabel(label);
  return hashText(JSON.stringify([owner, id]));
}
