import type { LiveFence } from '../../fences/live-fence.ts';
import { MOVING_KMH } from '../../trips/idling.ts';
import type { Fix } from '../stay.ts';
import { type Check, type Rule, wholeMs } from './rule.ts';

/** There is a state while a vehicle that tells of its ignition stands in the fence. */
type State = { raisedAtMs?: number };

/** Raises `idle` once a stop, when the vehicle has stood for `idleSeconds` on end with its ignition on. */
export const idle: Rule<State> = {
  name: 'idle',
  setting: 'idleSeconds',
  forgetsAt: ['unset'],
  needsStay: (_fence: LiveFence, state: State | undefined): boolean => state !== undefined,

  atPosition(check: Check, before: State | undefined, at: Fix, isInside: boolean): State | undefined {
    const { motion, timeMs: lastTimeMs } = check.vehicle;
    if (hasRaised(check, before)) return before;
    if (!isInside || Number.isNaN(motion.ignition) || motion.lastSpeedKmh >= MOVING_KMH) return undefined;
    const timeMs = deadlineMs(check, {});
    if (!(timeMs <= motion.heardMs)) return {};
    // It is overdue if the fence was drawn or armed only since.
    return raise(check, at, before && timeMs > lastTimeMs ? timeMs : at.timeMs);
  },

  // Many trackers go off with the engine, and never say so. So silence raises nothing, and this serves heartbeats.
  timer: {
    deadlineMs,
    dueAtMs: ({ vehicle }: Check, timeMs: number): number =>
      timeMs <= vehicle.motion.heardMs ? vehicle.reportedAtMs : Number.POSITIVE_INFINITY,
    isPassedBy: (): boolean => false,
    fire: (check: Check, timeMs: number): State => raise(check, check.vehicle, timeMs),
  },
};

function deadlineMs(check: Check, state: State | undefined): number {
  const { idleFromMs, awayMs } = check.vehicle.motion;
  const isIdling = state && !hasRaised(check, state) && !Number.isNaN(idleFromMs) && Number.isNaN(awayMs);
  return isIdling ? idleFromMs + wholeMs(check.stay.fence.definition.idleSeconds) : Number.POSITIVE_INFINITY;
}

function hasRaised({ vehicle }: Check, state: State | undefined): boolean {
  return state?.raisedAtMs !== undefined && state.raisedAtMs >= vehicle.motion.arrivedMs;
}

function raise(check: Check, at: Fix, timeMs: number): State {
  check.raise('idle', at, timeMs);
  return { raisedAtMs: timeMs };
}
