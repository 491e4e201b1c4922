import { Unreadable } from '../text/json-text.ts';
import type { DateOrder } from '../text/spelled-time.ts';
import { timeOrFault } from '../text/time.ts';
import { isBlank, show } from '../text/values.ts';

const CLOCK = /^\d\d?(:|\.\d\d\.\d\d$)/;
const COMPACT_CLOCK = /^(\d{1,6})([.,]\d+)?(z?)$/i;
const DATE_ALONE = /^(\d{6}|\d{8}|\d+[-/.]\d+[-/.]\d+)$/;
/** Read as Unix milliseconds, twelve digits such as these would be a time before there was GPS. */
const COMPACT_TIME = /^([0-2]\d{11}|3[01]\d{10}|(19|20)\d{12})$/;

/** Milliseconds since 1970, or a fault as the end of a sentence. `given` may come from `joinDateAndTime`. */
export function positionTime(given: unknown, timeZone: string, order?: DateOrder): number | string {
  if (typeof given === 'object' && given instanceof Unreadable) return `${show(given.text)} ${given.reason}`;
  const mayBeCompact =
    typeof given === 'number'
      ? (given >= 1e11 && given < 3.2e11) || given >= 1e13
      : typeof given === 'string' && (given.length === 12 || given.length === 14);
  if (!mayBeCompact || !COMPACT_TIME.test(String(given))) return timeOrFault(given, timeZone, order);
  const digits = String(given);
  // No month is above 12, so such a start is a whole year.
  const dateLength = digits.length === 14 || /^20(1[3-9]|[2-9]\d)[01]/.test(digits) ? 8 : 6;
  return timeOrFault(`${digits.slice(0, dateLength)} ${digits.slice(dateLength)}`, timeZone, order);
}

/** One value from a date field and a time field. The time field may also hold the whole time by itself. */
export function joinDateAndTime(date: unknown, time: unknown): unknown {
  if (typeof date === 'object' && date !== null) return time;
  const day = String(date ?? '');
  if (isBlank(time)) {
    if (!DATE_ALONE.test(day)) return date;
    return time === undefined ? `${day} 00:00` : new Unreadable(day, 'has no time of day');
  }
  if (typeof time === 'object') return time;
  const clock = String(time);
  if (CLOCK.test(clock)) return `${day} ${clock}`;
  const [, digits, fraction = '', zone] = COMPACT_CLOCK.exec(clock) ?? [];
  if (digits === undefined) return time;
  if (day === '') return new Unreadable(clock, 'has no date');
  // A spreadsheet drops leading zeros, so 1734 may be 17:34 or 00:17:34.
  return digits.length >= 5 || Number(digits + fraction) === 0
    ? `${day} ${digits.padStart(6, '0')}${fraction}${zone}`
    : new Unreadable(clock, 'is no clear time of day: write it as hh:mm:ss or hhmmss');
}
