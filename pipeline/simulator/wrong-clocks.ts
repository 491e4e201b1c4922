import { ROLLOVER_MS } from '../stream/blocks/recorded-clock.ts';

/** What goes wrong with a tracker's clock, and for how many of its positions. */
export interface ClockFault {
  /** When it begins, as a share of the day. */
  start: number;
  count: number;
  /** The time that the tracker gives. */
  timeMs(trueMs: number, startMs: number): number;
}

const MINUTE_MS = 60_000;
/** A fault begins while the tracker is online, and stays online for this many positions. */
const ONLINE = { before: 10, after: 80 };

const ROLLOVER: ClockFault = {
  start: 0.5,
  count: Number.POSITIVE_INFINITY,
  timeMs: (trueMs) => trueMs - ROLLOVER_MS,
};
const STEP_BACK: ClockFault = { start: 0.3, count: 2000, timeMs: (trueMs) => trueMs - 10 * MINUTE_MS };
const STUCK: ClockFault = { start: 0.4, count: ONLINE.after, timeMs: (_trueMs, startMs) => startMs };
const LEAP: ClockFault = { start: 0.6, count: 1, timeMs: (trueMs) => trueMs + 9 * MINUTE_MS };

/**
 * By the tracker's place in the fleet. Most faults show only against the server's clock, and so only in a day that is
 * played on a simulated one.
 */
export const CLOCK_FAULTS = {
  all: [undefined, ROLLOVER, STEP_BACK, STUCK, LEAP],
  inRecording: [undefined, ROLLOVER],
} satisfies Record<string, (ClockFault | undefined)[]>;

/** The times that a tracker gives for these. `isOnline` tells whether a position is sent as it is made. */
export function givenTimes(
  timesMs: readonly number[],
  fault: ClockFault | undefined,
  isOnline: (place: number) => boolean,
): readonly number[] {
  if (!fault) return timesMs;
  const staysOnline = (place: number): boolean =>
    Array.from({ length: ONLINE.before + ONLINE.after }, (_, step) => place - ONLINE.before + step).every(
      isOnline,
    );
  const firstFrom = (least: number): number =>
    timesMs.findIndex((_, place) => place >= least && staysOnline(place));
  const start = firstFrom(fault.start * timesMs.length);
  // A long fault ends while the tracker is online too.
  const end = fault.count > ONLINE.after ? firstFrom(start + fault.count) : start + fault.count;
  return timesMs.map((timeMs, place) =>
    start >= 0 && place >= start && (end < 0 || place < end) ? fault.timeMs(timeMs, timesMs[start]) : timeMs,
  );
}
