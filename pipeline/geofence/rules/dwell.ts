import type { Moment } from '../../vehicles/vehicle.ts';
import type { Fix } from '../stay.ts';
import { isMoving, timeOnSiteReachedMs } from './gap.ts';
import { type Check, type Rule, wholeMs } from './rule.ts';

type State = { hasDwelt: true };

/** Raises `dwell` once, when a visit or breach has lasted `dwellSeconds`, not counting its gaps. */
export const dwell: Rule<State> = {
  name: 'dwell',
  setting: 'dwellSeconds',
  forgetsAt: ['visit-end'],

  // A visit that was confirmed just now, or an exit that came to nothing, can leave the alert overdue.
  atPosition(check: Check, state: State | undefined, position: Fix): State | undefined {
    const timeMs = deadlineMs(check, state);
    return timeMs <= position.timeMs ? raise(check, position, timeMs) : state;
  },

  timer: {
    deadlineMs,
    // Only its next position can tell whether a moving vehicle stayed.
    dueAtMs: ({ uptime, vehicle }: Check, timeMs: number): number =>
      isMoving(vehicle) && timeMs > vehicle.timeMs
        ? Number.POSITIVE_INFINITY
        : uptime.dueAtMs('presence', timeMs, vehicle, vehicle.source),
    isPassedBy: (_check: Check, timeMs: number, position: Moment): boolean => timeMs <= position.timeMs,
    fire: (check: Check, timeMs: number): State => raise(check, check.vehicle, timeMs),
  },
};

function deadlineMs({ stay }: Check, state: State | undefined): number {
  if (!stay.isOpen || state?.hasDwelt) return Number.POSITIVE_INFINITY;
  const timeMs = timeOnSiteReachedMs(stay.startMs, stay.gaps, wholeMs(stay.fence.definition.dwellSeconds));
  // An exit that waits to be confirmed may yet be dated before the deadline.
  const mayHaveLeft = stay.pending !== undefined && stay.pending.timeMs < timeMs;
  return mayHaveLeft ? Number.POSITIVE_INFINITY : timeMs;
}

function raise(check: Check, at: Fix, timeMs: number): State {
  check.raise('dwell', at, timeMs);
  return { hasDwelt: true };
}
