import type { LiveFence } from '../../fences/live-fence.ts';
import type { Moment } from '../../vehicles/vehicle.ts';
import { type Check, type Rule, wholeMs } from './rule.ts';

type State = { isSilent: true };

/** Raises `silent` once, when a vehicle has sent neither a fix nor a heartbeat for `silentSeconds`. */
export const silence: Rule<State> = {
  name: 'silence',
  setting: 'silentSeconds',
  forgetsAt: ['heard'],
  needsStay: alwaysListens,

  timer: {
    deadlineMs(check: Check, state: State | undefined): number {
      const { fence, isOpen, switchedAtMs } = check.stay;
      if (state?.isSilent || !(isOpen || alwaysListens(fence))) return Number.POSITIVE_INFINITY;
      return Math.max(lastHeard(check).timeMs + wholeMs(fence.definition.silentSeconds), switchedAtMs);
    },
    dueAtMs: (check: Check, deadlineMs: number): number =>
      check.uptime.dueAtMs('absence', deadlineMs, lastHeard(check), check.vehicle.source),
    isPassedBy(check: Check, deadlineMs: number, { timeMs, receivedAtMs }: Moment): boolean {
      const heard = lastHeard(check);
      // The fix that a ping repeats may have been old when it first came, so only our clock can show a silence after it.
      const elapsedMs = check.vehicle.notes?.lastSign?.isReckoned
        ? receivedAtMs - heard.receivedAtMs
        : Number.POSITIVE_INFINITY;
      return (
        deadlineMs < Math.min(timeMs, heard.timeMs + elapsedMs) &&
        check.uptime.wasListening(heard.timeMs, deadlineMs, receivedAtMs, check.vehicle.source)
      );
    },
    fire(check: Check, deadlineMs: number): State {
      check.raise('silent', check.vehicle, deadlineMs);
      return { isSilent: true };
    },
  },
};

/** A tethered car whose tracker is torn out is still inside its tether, and that is when the owner must hear. */
function alwaysListens(fence: LiveFence): boolean {
  return fence.rule === 'keep-in';
}

function lastHeard({ vehicle }: Check): Moment {
  return vehicle.notes?.lastSign ?? vehicle;
}
