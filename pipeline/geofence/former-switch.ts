import { hashText } from '../collections/text-hash.ts';
import { readFenceLabel } from '../stream/blocks/fence-label.ts';
import { withRecent } from './arrival.ts';
import type { FenceMark, Stay, Vehicle } from './stay.ts';

/**
 * Keeps the clock's last switch of a stay that is being dropped. If its fence comes to count again before the vehicle
 * reports, a visit dated at the last position would overlap the one that the clock opened or closed.
 *
 * It is kept as a recent position with no latitude, and with the fence in place of the longitude. So it is saved with
 * the vehicle, repeats no position, and is forgotten once the watermark has passed it.
 */
export function keepSwitch(vehicle: Vehicle<FenceMark>, { fence, switchedAtMs }: Stay<FenceMark>): void {
  if (switchedAtMs > Math.max(vehicle.timeMs, formerSwitchMs(vehicle, fence)))
    vehicle.recent = withRecent(vehicle, switchedAtMs, Number.NaN, hashOf(fence));
}

/** 0 if none was kept for a fence with this owner and id. */
export function formerSwitchMs({ recent = [] }: Vehicle<FenceMark>, fence: FenceMark): number {
  for (let at = recent.length - 3; at >= 0; at -= 3) {
    if (Number.isNaN(recent[at + 1]) && recent[at + 2] === hashOf(fence)) return recent[at];
  }
  return 0;
}

function hashOf({ label }: FenceMark): number {
  const { owner, id } = readFenceLabel(label);
  return hashText(JSON.stringify([owner, id]));
}
