import type { Moment } from '../vehicles/vehicle.ts';
import { setState, stateOf } from './rule-states.ts';
import type { Rule, Timer } from './rules/rule.ts';
import type { StayCheck } from './stay-check.ts';
import { abandon, checkLastPosition, judgedAtMs } from './visit-steps.ts';

/** A time on the vehicle's clock at which something is to happen. A schedule's has no rule. */
interface Deadline {
  timeMs: number;
  timer: Omit<Timer<unknown>, 'deadlineMs'>;
  rule?: Rule;
}

const DISARM: Deadline['timer'] = {
  dueAtMs: ({ uptime, vehicle }: StayCheck, timeMs: number): number =>
    uptime.dueAtMs('schedule', timeMs, vehicle, vehicle.source),
  isPassedBy: (_check: StayCheck, timeMs: number, position: Moment): boolean => timeMs <= position.timeMs,
  fire({ alerts, vehicle, stay }: StayCheck, timeMs: number): void {
    stay.switchedAtMs = timeMs;
    abandon(alerts, vehicle, stay, 'disarmed', timeMs);
  },
};

const ARM: Deadline['timer'] = {
  dueAtMs: DISARM.dueAtMs,
  // For a fence that has armed since the last position, the new one is the better evidence.
  isPassedBy: (): boolean => false,
  fire({ alerts, vehicle, stay }: StayCheck, timeMs: number): void {
    stay.switchedAtMs = timeMs;
    if (stay.fence.arming?.spanAt(timeMs).isArmed) checkLastPosition(alerts, vehicle, stay, 0);
  },
};

/** Fires the timers that a new position shows to have passed, before that position is judged. */
export function fireBefore(check: StayCheck, position: Moment): void {
  fire(check, ({ timer, timeMs }) => timer.isPassedBy(check, timeMs, position));
}

export function fireAtTick(check: StayCheck, tickMs: number): void {
  fire(check, ({ timer, timeMs }) => timer.dueAtMs(check, timeMs) <= tickMs);
}

/** When, on our clock, the stay's next timer may fire; infinite if it has none. */
export function nextDueAtMs(check: StayCheck): number {
  return Math.min(...deadlinesOf(check).map(({ timer, timeMs }) => timer.dueAtMs(check, timeMs)));
}

/** One timer can start or stop another, so the deadlines are worked out again after each. */
function fire(check: StayCheck, isDue: (deadline: Deadline) => boolean): void {
  for (let due = deadlinesOf(check).find(isDue); due; due = deadlinesOf(check).find(isDue)) {
    const state = due.timer.fire(check, due.timeMs);
    if (due.rule) setState(check.stay, due.rule, state);
  }
}

/** Earliest first, and none from beyond the schedule's next switch. */
function deadlinesOf(check: StayCheck): Deadline[] {
  const { stay, vehicle } = check;
  const span = stay.fence.arming?.spanAt(judgedAtMs(stay, vehicle));
  const switchMs = span?.toMs ?? Number.POSITIVE_INFINITY;
  const isArmed = span?.isArmed ?? true;
  const hasRules = isArmed && stay.fence.matches(vehicle.attributes?.values);
  const deadlines: Deadline[] = [];
  for (const rule of stay.fence.rules) {
    if (!rule.timer || !hasRules) continue;
    const timeMs = rule.timer.deadlineMs(check, stateOf(stay, rule));
    if (timeMs < switchMs) deadlines.push({ timeMs, timer: rule.timer, rule });
  }
  if (deadlines.length > 1) deadlines.sort((a, b) => a.timeMs - b.timeMs);
  if (Number.isFinite(switchMs)) deadlines.push({ timeMs: switchMs, timer: isArmed ? DISARM : ARM });
  return deadlines;
}
