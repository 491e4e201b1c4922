import { type Schedule, WEEKDAYS } from '../../schemas/fence.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { readTime } from '../text/time.ts';
import { isObject, type JsonObject, show } from '../text/values.ts';

const DAY_MS = 86_400_000;
const MINUTE_MS = 60_000;
const RECURRENCE_MS = new Map([
  ['daily', DAY_MS],
  ['weekly', 7 * DAY_MS],
]);
const BUSINESS_DAYS = WEEKDAYS.slice(0, 5);
const STATES_ZONE = /T.*(Z|[+-]\d\d:?\d\d)$/i;

/**
 * Turns Azure Maps' recurring periods into a start and a schedule. One period reads
 * `{"startTime":"2026-05-04T09:00:00","endTime":"2026-05-04T17:00:00","recurrenceType":"Daily"}`.
 * Periods that a weekly schedule cannot express are refused.
 */
export function readPeriods(name: string, value: unknown): JsonObject {
  const refusal = (fault: string): Refusal => new Refusal('invalid', `${name} ${fault}`);
  if (!Array.isArray(value) || !value.every(isObject)) throw refusal('must be a list of periods');
  if (value.length === 0) return {};
  const times = value.flatMap(({ startTime, endTime }) => [startTime, endTime]);
  const zoned = times.filter((time) => STATES_ZONE.test(String(time)));
  if (zoned.length > 0 && zoned.length < times.length)
    throw refusal('has times with a zone and times without');

  // Reading a time that has no zone as UTC leaves its clock time as written.
  const periods = value.map((period) => {
    const { recurrenceType, recurrenceFrequency, businessDayOnly } = period;
    const [startMs, endMs] = ['startTime', 'endTime'].map((end) =>
      readTime(period[end], 'UTC', `${name}.${end}`),
    );
    const everyMs = RECURRENCE_MS.get(String(recurrenceType ?? 'daily').toLowerCase());
    if (!everyMs) throw refusal(`recurs ${show(recurrenceType)}, but a schedule repeats daily or weekly`);
    if (Number(recurrenceFrequency ?? 1) !== 1)
      throw refusal('skips days or weeks, which a schedule cannot do');
    if (!(endMs - startMs >= MINUTE_MS && endMs - startMs <= DAY_MS))
      throw refusal('must have periods of one minute to 24 hours');
    const weekday = WEEKDAYS[(new Date(startMs).getUTCDay() + 6) % 7];
    const days = (everyMs === DAY_MS ? [...WEEKDAYS] : [weekday]).filter(
      (day) => String(businessDayOnly).toLowerCase() !== 'true' || BUSINESS_DAYS.includes(day),
    );
    const window = {
      ...(days.length < WEEKDAYS.length && { days }),
      from: clockAt(startMs),
      to: clockAt(endMs),
    };
    return { startMs, everyMs, window, startTime: period.startTime };
  });
  const first = periods.reduce((earliest, next) => (next.startMs < earliest.startMs ? next : earliest));
  if (periods.some(({ startMs, everyMs }) => startMs - everyMs >= first.startMs))
    throw refusal('has periods that begin on different dates, but a fence has one start');
  const schedule: Partial<Schedule> = { windows: periods.map(({ window }) => window) };
  if (zoned.length > 0) schedule.timeZone = 'UTC';
  return { startsAt: first.startTime, schedule };
}

/** To the nearest minute, so a period that ends at 23:59:59 lasts until midnight. */
function clockAt(timeMs: number): string {
  return new Date(timeMs + MINUTE_MS / 2).toISOString().slice(11, 16);
}
