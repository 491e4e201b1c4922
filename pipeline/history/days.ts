import { DateTime } from 'luxon';
import { DAY_MS } from '../text/day.ts';
import { fromWallTime } from '../text/time-zones.ts';

export interface Day {
  /** YYYY-MM-DD */
  name: string;
  startMs: number;
  endMs: number;
}

/** The days of one time zone, which last 23 or 25 hours when its clocks change. */
export class Days {
  readonly #timeZone: string;
  /** The days found so far, by UTC day. Looking up a time zone is slow, and a report may need millions of answers. */
  readonly #known = new Map<number, Day[]>();

  constructor(timeZone: string) {
    this.#timeZone = timeZone;
  }

  at(timeMs: number): Day {
    const utcDay = Math.floor(timeMs / DAY_MS);
    const known = this.#known.get(utcDay) ?? [];
    let day = known.find(({ startMs, endMs }) => startMs <= timeMs && timeMs < endMs);
    if (!day) {
      day = this.#find(timeMs);
      this.#known.set(utcDay, [...known, day]);
    }
    return day;
  }

  #find(timeMs: number): Day {
    const { offset } = DateTime.fromMillis(timeMs, { zone: this.#timeZone });
    let midnightMs = Math.floor((timeMs + offset * 60_000) / DAY_MS) * DAY_MS;
    // When clocks go back from 00:01 to 23:01, they show yesterday again. That hour still counts for the new day.
    if (fromWallTime(midnightMs + DAY_MS, this.#timeZone) <= timeMs) midnightMs += DAY_MS;
    return {
      name: new Date(midnightMs).toISOString().slice(0, 10),
      startMs: Math.min(timeMs, fromWallTime(midnightMs, this.#timeZone)),
      endMs: fromWallTime(midnightMs + DAY_MS, this.#timeZone),
    };
  }
}
