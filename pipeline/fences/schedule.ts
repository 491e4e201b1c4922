import { IANAZone } from 'luxon';
import { type Fence, type Schedule, WEEKDAYS } from '../../schemas/fence.ts';
import { DAY_MS } from '../text/day.ts';

/** A stretch of time over which a fence stays armed, or stays disarmed. `toMs` is not part of it. */
export interface Span {
  isArmed: boolean;
  fromMs: number;
  toMs: number;
}

const MINUTE_MS = 60_000;
const WEEK_MS = 7 * DAY_MS;
const FIRST_MONDAY_MS = Date.UTC(1970, 0, 5);
const REMEMBERED_SPANS = 4;
const FOREVER = Number.POSITIVE_INFINITY;

/** When a fence is armed: between `startsAt` and `endsAt`, while the zone's wall clock is in a weekly window. */
export class Arming {
  readonly #startMs: number;
  readonly #endMs: number;
  readonly #week: Week | undefined;
  readonly #remembered: Span[] = [];

  constructor({ startsAt, endsAt, schedule }: Pick<Fence, 'startsAt' | 'endsAt' | 'schedule'>) {
    this.#startMs = startsAt === undefined ? -FOREVER : Date.parse(startsAt);
    this.#endMs = endsAt === undefined ? FOREVER : Date.parse(endsAt);
    this.#week = schedule && new Week(schedule);
  }

  spanAt(timeMs: number): Span {
    for (const span of this.#remembered) if (span.fromMs <= timeMs && timeMs < span.toMs) return span;
    const span = this.#findSpan(timeMs);
    this.#remembered.unshift(span);
    this.#remembered.splice(REMEMBERED_SPANS);
    return span;
  }

  isArmedDuring(fromMs: number, toMs: number): boolean {
    let timeMs = Math.max(fromMs, this.#startMs);
    if (timeMs === -FOREVER) timeMs = Math.min(0, toMs - WEEK_MS);
    for (; timeMs < Math.min(toMs, this.#endMs); timeMs = this.spanAt(timeMs).toMs) {
      if (this.spanAt(timeMs).isArmed) return true;
    }
    return false;
  }

  #findSpan(timeMs: number): Span {
    if (timeMs < this.#startMs) return { isArmed: false, fromMs: -FOREVER, toMs: this.#startMs };
    if (timeMs >= this.#endMs) return { isArmed: false, fromMs: this.#endMs, toMs: FOREVER };
    const { isArmed, fromMs, toMs } = this.#week?.spanAt(timeMs) ?? {
      isArmed: true,
      fromMs: -FOREVER,
      toMs: FOREVER,
    };
    return { isArmed, fromMs: Math.max(fromMs, this.#startMs), toMs: Math.min(toMs, this.#endMs) };
  }
}

/** Weekly windows on a wall clock, which skips an hour in spring and shows one twice in autumn. */
class Week {
  readonly #zone: IANAZone;
  /** Starts and ends, in milliseconds from Monday midnight. An end may lie in the next week. */
  readonly #windows: [number, number][];

  constructor({ timeZone, windows }: Schedule) {
    this.#zone = IANAZone.create(timeZone);
    this.#windows = windows.flatMap(({ days = WEEKDAYS, from, to }) =>
      days.map((day): [number, number] => {
        const midnightMs = WEEKDAYS.indexOf(day) * DAY_MS;
        const overnightMs = timeOfDayMs(to) > timeOfDayMs(from) ? 0 : DAY_MS;
        return [midnightMs + timeOfDayMs(from), midnightMs + overnightMs + timeOfDayMs(to)];
      }),
    );
  }

  spanAt(timeMs: number): Span {
    const isArmed = this.#isArmedAt(timeMs + this.#offsetMs(timeMs));
    return { isArmed, fromMs: this.#lastAlike(timeMs, -1), toMs: this.#lastAlike(timeMs, 1) + 1 };
  }

  /** Walks from edge to edge, of windows and of clock changes, to the last millisecond in the same state. */
  #lastAlike(timeMs: number, direction: 1 | -1): number {
    const isArmed = this.#isArmedAt(timeMs + this.#offsetMs(timeMs));
    // Two weeks, as a window that lies within the skipped hour misses one.
    for (let atMs = timeMs; Math.abs(atMs - timeMs) <= 2 * WEEK_MS + DAY_MS; ) {
      const offsetMs = this.#offsetMs(atMs);
      let nextMs = atMs + direction * this.#distanceToEdgeMs(atMs + offsetMs, direction);
      if (this.#offsetMs(nextMs) !== offsetMs) nextMs = this.#clockChange(atMs, nextMs);
      if (this.#isArmedAt(nextMs + this.#offsetMs(nextMs)) !== isArmed) return nextMs - direction;
      atMs = nextMs;
    }
    return direction * FOREVER;
  }

  /** How far it is to the first millisecond on the other side of a window's edge. */
  #distanceToEdgeMs(wallMs: number, direction: 1 | -1): number {
    const distances = this.#windows
      .flat()
      .map((edgeMs) =>
        withinWeek(direction === 1 ? edgeMs - sinceMonday(wallMs) - 1 : sinceMonday(wallMs) - edgeMs),
      );
    return Math.min(...distances) + 1;
  }

  /** The millisecond nearest to `knownMs` that has another offset. */
  #clockChange(knownMs: number, changedMs: number): number {
    const offsetMs = this.#offsetMs(knownMs);
    let [alikeMs, otherMs] = [knownMs, changedMs];
    while (Math.abs(otherMs - alikeMs) > 1) {
      const middleMs = Math.floor((alikeMs + otherMs) / 2);
      if (this.#offsetMs(middleMs) === offsetMs) alikeMs = middleMs;
      else otherMs = middleMs;
    }
    return otherMs;
  }

  #isArmedAt(wallMs: number): boolean {
    return this.#windows.some(([fromMs, toMs]) => withinWeek(sinceMonday(wallMs) - fromMs) < toMs - fromMs);
  }

  #offsetMs(timeMs: number): number {
    return Math.round(this.#zone.offset(timeMs) * MINUTE_MS);
  }
}

function timeOfDayMs(text: string): number {
  const [hours, minutes] = text.split(':').map(Number);
  return (hours * 60 + minutes) * MINUTE_MS;
}

function sinceMonday(wallMs: number): number {
  return withinWeek(wallMs - FIRST_MONDAY_MS);
}

function withinWeek(durationMs: number): number {
  return ((durationMs % WEEK_MS) + WEEK_MS) % WEEK_MS;
}
