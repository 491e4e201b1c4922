import type { Stay, Transition } from '../stay.ts';

/**
 * Takes what a position shows, and returns the change that now counts, as it was first shown. Any position in
 * between that does not show it starts the wait again, so two outliers cannot confirm each other.
 */
export function confirm(stay: Stay, shown: Transition | undefined): Transition | undefined {
  if (!shown) {
    stay.pending = undefined;
    return undefined;
  }
  // An earlier time means that a clock which ran ahead was corrected.
  const first = stay.pending && stay.pending.timeMs <= shown.timeMs ? stay.pending : shown;
  const counts = shown.timeMs - first.timeMs >= stay.fence.confirmMs;
  stay.pending = counts ? undefined : first;
  return counts ? first : undefined;
}
