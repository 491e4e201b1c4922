import type { Alerts } from './alerts.ts';
import { dwellDeadlineMs } from './rules/dwell.ts';
import { silenceDeadlineMs } from './rules/silence.ts';
import type { Fix, Stay, Vehicle } from './stay.ts';
import { abandon, checkLastPosition, judgedAtMs } from './stay-steps.ts';
import type { TimerKind, Uptime } from './uptime.ts';

/** `arm` and `disarm` are the two ways that a schedule switches. */
interface Timer {
  kind: 'dwell' | 'silent' | 'arm' | 'disarm';
  deadlineMs: number;
}

/** Fires the timers that a new position shows to have passed, before that position is judged. */
export function fireBefore(
  alerts: Alerts,
  uptime: Uptime,
  vehicle: Vehicle,
  stay: Stay,
  position: { timeMs: number; receivedAtMs: number },
): void {
  fire(alerts, vehicle, stay, ({ kind, deadlineMs }) => {
    // The position itself is better evidence than the last one for a fence that has armed since.
    if (kind === 'arm') return false;
    if (kind !== 'silent') return deadlineMs <= position.timeMs;
    return (
      deadlineMs < position.timeMs && uptime.wasListening(vehicle.timeMs, deadlineMs, position.receivedAtMs)
    );
  });
}

export function fireDwellBy(alerts: Alerts, vehicle: Vehicle, stay: Stay, at: Fix): void {
  const deadlineMs = dwellDeadlineMs(stay);
  if (deadlineMs > at.timeMs) return;
  stay.hasDwelt = true;
  alerts.raise('dwell', vehicle, stay, at, deadlineMs);
}

export function fireAtTick(
  alerts: Alerts,
  uptime: Uptime,
  vehicle: Vehicle,
  stay: Stay,
  tickMs: number,
): void {
  fire(alerts, vehicle, stay, (timer) => dueAtMs(uptime, vehicle, timer) <= tickMs);
}

/** When, on our clock, the stay's next timer may fire; infinite if it has none. */
export function nextDueAtMs(uptime: Uptime, vehicle: Vehicle, stay: Stay): number {
  return Math.min(...timersOf(vehicle, stay).map((timer) => dueAtMs(uptime, vehicle, timer)));
}

function dueAtMs(uptime: Uptime, vehicle: Vehicle, { kind, deadlineMs }: Timer): number {
  const timerKind: TimerKind = kind === 'arm' || kind === 'disarm' ? 'switch' : kind;
  return uptime.dueAtMs(timerKind, deadlineMs, vehicle);
}

function fire(alerts: Alerts, vehicle: Vehicle, stay: Stay, isDue: (timer: Timer) => boolean): void {
  for (let timer = timersOf(vehicle, stay).find(isDue); timer; timer = timersOf(vehicle, stay).find(isDue)) {
    const { kind, deadlineMs } = timer;
    if (kind === 'dwell' || kind === 'silent') {
      stay[kind === 'dwell' ? 'hasDwelt' : 'isSilent'] = true;
      alerts.raise(kind, vehicle, stay, vehicle, deadlineMs);
      continue;
    }
    stay.switchedAtMs = deadlineMs;
    if (kind === 'disarm') abandon(alerts, vehicle, stay, 'disarmed', deadlineMs);
    else if (stay.fence.arming?.spanAt(deadlineMs).isArmed) checkLastPosition(alerts, vehicle, stay, 0);
  }
}

/** Earliest first, and none from beyond the schedule's next switch. */
function timersOf(vehicle: Vehicle, stay: Stay): Timer[] {
  const span = stay.fence.arming?.spanAt(judgedAtMs(stay, vehicle));
  const switchMs = span?.toMs ?? Number.POSITIVE_INFINITY;
  const isArmed = span?.isArmed ?? true;
  const timers: Timer[] = [];
  if (isArmed) {
    const dwellMs = dwellDeadlineMs(stay);
    const silentMs = silenceDeadlineMs(stay, vehicle);
    if (dwellMs < switchMs) timers.push({ kind: 'dwell', deadlineMs: dwellMs });
    if (silentMs < switchMs) timers.push({ kind: 'silent', deadlineMs: silentMs });
    if (timers.length === 2 && silentMs < dwellMs) timers.reverse();
  }
  if (Number.isFinite(switchMs)) timers.push({ kind: isArmed ? 'disarm' : 'arm', deadlineMs: switchMs });
  return timers;
}
