import { Refusal } from '../../schemas/refusal.ts';
import { readIsoTime } from './iso-time.ts';
import { type DateOrder, readSpelledTime } from './spelled-time.ts';
import { isTimeZone } from './time-zones.ts';
import { show, toNumber } from './values.ts';

const END_OF_YEAR_9999_MS = 253_402_300_799_999;

/** Whole milliseconds since 1970. A time that names no zone is in `timeZone`. */
export function readTime(value: unknown, timeZone: string, field = 'timestamp'): number {
  const time = timeOrFault(value, timeZone);
  if (typeof time === 'string') throw new Refusal('invalid', `${field} ${time}`, field);
  return time;
}

/** As `readTime`, for hot loops: a fault is returned, as the end of a sentence. */
export function timeOrFault(value: unknown, timeZone: string, dateOrder?: DateOrder): number | string {
  let time: number | string = Number.NaN;
  if (typeof value === 'number') time = fromUnixTime(value);
  else if (typeof value === 'string') {
    time = readIsoTime(value, timeZone);
    if (Number.isNaN(time)) time = fromText(value, timeZone, dateOrder);
  }
  if (typeof time === 'string') return `${show(value)} ${time}`;
  if (time >= 0 && time <= END_OF_YEAR_9999_MS) return time;
  if (time < 0) return `${show(value)} is before 1970`;
  return `must be ISO 8601, such as 2027-01-01T10:00:00Z, or Unix time, but is ${show(value)}`;
}

export function checkTimeZone(name: unknown, field: string): void {
  if (typeof name === 'string' && isTimeZone(name)) return;
  const message = `${field} must be a time zone such as America/Chicago or UTC, but is ${show(name)}`;
  throw new Refusal('invalid', message, field);
}

function fromText(text: string, timeZone: string, dateOrder?: DateOrder): number | string {
  const isCompactDate = /^(19|20)\d\d[01]\d[0-3]\d(\d{6})?$/.test(text);
  const number = isCompactDate ? Number.NaN : toNumber(text);
  return Number.isNaN(number) ? readSpelledTime(text, timeZone, dateOrder) : fromUnixTime(number);
}

/** The units cannot be confused: each covers the years from 1973 to 5138 with numbers of its own. */
function fromUnixTime(count: number): number {
  if (count < 1e11) return Math.round(count * 1000);
  if (count < 1e14) return Math.floor(count);
  return Math.floor(count < 1e17 ? count / 1000 : count / 1e6);
}
