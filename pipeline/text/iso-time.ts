import { fromWallTime } from './time-zones.ts';

const [SPACE, PLUS, DASH, POINT, ZERO, COLON, T, Z] = [...' +-.0:TZ'].map((sign) => sign.charCodeAt(0));
const DAYS_BEFORE_MONTH = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];
const LEAP_DAYS_BEFORE_1970 = 477;

/**
 * Reads `YYYY-MM-DDTHH:MM:SS[.fff][Z|±HH:MM]`, and gives NaN for anything else. Nearly every position comes
 * this way. `Date.parse` is slower, accepts 30 February, and knows no zone but the machine's.
 */
export function readIsoTime(text: string, timeZone: string): number {
  if (text.length < 19 || text.charCodeAt(4) !== DASH || text.charCodeAt(7) !== DASH) return Number.NaN;
  const separator = text.charCodeAt(10);
  if (separator !== T && separator !== SPACE) return Number.NaN;
  if (text.charCodeAt(13) !== COLON || text.charCodeAt(16) !== COLON) return Number.NaN;
  const days = daysSince1970(pairAt(text, 0) * 100 + pairAt(text, 2), pairAt(text, 5), pairAt(text, 8));
  const hour = pairAt(text, 11);
  const minute = pairAt(text, 14);
  const second = pairAt(text, 17);
  if ((hour | minute | second) < 0 || hour > 23 || minute > 59 || second > 59) return Number.NaN;

  let at = 19;
  let milliseconds = 0;
  if (at < text.length && text.charCodeAt(at) === POINT) {
    for (let weight = 100; ++at < text.length; weight = (weight / 10) | 0) {
      const digit = text.charCodeAt(at) - ZERO;
      if (digit < 0 || digit > 9) break;
      milliseconds += digit * weight;
    }
  }
  const wallMs = days * 86_400_000 + (hour * 3600 + minute * 60 + second) * 1000 + milliseconds;
  if (at === text.length) return Number.isNaN(wallMs) ? wallMs : fromWallTime(wallMs, timeZone);
  return wallMs - offsetMsFrom(text, at);
}

function offsetMsFrom(text: string, at: number): number {
  const sign = text.charCodeAt(at);
  const length = text.length - at;
  if (sign === Z && length === 1) return 0;
  if (sign !== PLUS && sign !== DASH) return Number.NaN;
  if (length !== 3 && length !== 5 && (length !== 6 || text.charCodeAt(at + 3) !== COLON)) return Number.NaN;
  const hours = pairAt(text, at + 1);
  const minutes = length === 3 ? 0 : pairAt(text, text.length - 2);
  if ((hours | minutes) < 0 || hours > 23 || minutes > 59) return Number.NaN;
  return (hours * 60 + minutes) * (sign === PLUS ? 60_000 : -60_000);
}

function daysSince1970(year: number, month: number, day: number): number {
  if (year < 1 || month < 1 || month > 12 || day < 1) return Number.NaN;
  const isLeap = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  const monthDays = DAYS_BEFORE_MONTH[month] - DAYS_BEFORE_MONTH[month - 1] + (isLeap && month === 2 ? 1 : 0);
  if (day > monthDays) return Number.NaN;
  const last = month > 2 ? year : year - 1;
  const leapDays = (last >> 2) - ((last / 100) | 0) + ((last / 400) | 0) - LEAP_DAYS_BEFORE_1970;
  return (year - 1970) * 365 + leapDays + DAYS_BEFORE_MONTH[month - 1] + day - 1;
}

/** Two digits as a number. Anything else is so far below zero that a year made of it is too. */
function pairAt(text: string, at: number): number {
  const tens = text.charCodeAt(at) - ZERO;
  const ones = text.charCodeAt(at + 1) - ZERO;
  return tens >= 0 && tens <= 9 && ones >= 0 && ones <= 9 ? tens * 10 + ones : -10_000;
}
