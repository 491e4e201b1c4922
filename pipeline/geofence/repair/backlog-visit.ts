import type { LiveFence } from '../../fences/live-fence.ts';
import { showsChange } from '../rules/presence.ts';
import type { Fix } from '../stay.ts';

/** A position of a vehicle's history. The geofence worker has judged all but the late ones. */
export interface Step extends Fix {
  late: boolean;
}

/**
 * Decides a visit that late positions opened and that goes on into timely ones. If those open it by themselves, the
 * geofence worker has taken it. Otherwise that worker will never close it, so it ends at the first of them that does
 * not show it. Gives the place where it ends, which is `closingPlace` at the latest.
 */
export function handOver(
  fence: LiveFence,
  steps: readonly Step[],
  firstPlace: number,
  closingPlace: number,
): number | 'taken' {
  let fromPlace = closingPlace;
  while (fromPlace > firstPlace && !steps[fromPlace - 1].late) fromPlace--;
  for (let place = fromPlace; place < closingPlace; place++) {
    if (!shows(fence, false, steps[place])) return place;
    if (steps[place].timeMs - steps[fromPlace].timeMs >= fence.confirmMs) return 'taken';
  }
  return closingPlace;
}

/** The place of the position that confirms a change first shown at the given one, or else the last. */
export function confirmingPlace(fence: LiveFence, steps: readonly Step[], shownPlace: number): number {
  let place = shownPlace;
  while (place < steps.length - 1 && steps[place].timeMs - steps[shownPlace].timeMs < fence.confirmMs)
    place++;
  return place;
}

/** Looks back from a visit's start for where the positions begin that would have ended any earlier visit. */
export function surelyClosedPlace(fence: LiveFence, steps: readonly Step[], firstPlace: number): number {
  for (let place = firstPlace - 1, latestPlace = place; place >= 0; place--) {
    if (!steps[place].late) return place;
    if (!shows(fence, true, steps[place])) latestPlace = place - 1;
    else if (steps[latestPlace].timeMs - steps[place].timeMs >= fence.confirmMs) return place;
  }
  return -1;
}

function shows(fence: LiveFence, isOpen: boolean, at: Fix): boolean {
  return showsChange(fence, isOpen, at, fence.shape.contains(at.latitude, at.longitude));
}
