import type { LiveFence } from '../../fences/live-fence.ts';
import type { Fix } from '../stay.ts';
import type { Check, Rule } from './rule.ts';

/** There is a state for the rest of the trip. It holds a time, since late positions can move the trip's start. */
type State = { raisedAtMs: number };

/** Raises `moving` once a trip, at the first position that shows the vehicle driving inside the fence. */
export const movement: Rule<State> = {
  name: 'movement',
  setting: 'movement',
  forgetsAt: ['unset'],
  needsStay: (_fence: LiveFence, state: State | undefined): boolean => state !== undefined,

  atPosition(check: Check, state: State | undefined, at: Fix, isInside: boolean): State | undefined {
    const { motion } = check.vehicle;
    if (isRaisedSince(state, motion.tripStartMs)) return state;
    // A tether's vehicle can be far outside it by the time that it is seen to drive.
    const isWatched = isInside || check.stay.fence.rule === 'keep-in';
    if (!isWatched || !motion.isDriving || motion.lastMs !== at.timeMs) return undefined;
    check.raise('moving', at, at.timeMs);
    return { raisedAtMs: at.timeMs };
  },
};

export function isRaisedSince(state: unknown, tripStartMs: number): boolean {
  return state !== undefined && (state as State).raisedAtMs >= tripStartMs;
}
