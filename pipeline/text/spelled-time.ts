import { readIsoTime } from './iso-time.ts';

/** Which comes first in a date such as 03/04/2026 or 260504: the day, the month or the year. */
export const DATE_ORDERS = ['dmy', 'mdy', 'ymd'] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

/** Every fault about a date's order ends in these words. */
export const AMBIGUOUS_DATE = 'the day or the month first, unlike YYYY-MM-DD';

const MAX_LENGTH = 100;
const MONTHS = 'january february march april may june july august september october november december'.split(
  ' ',
);
const WEEKDAY = /^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? /;
const DATES = [
  /^(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)(?!\d)/,
  /^(?<year>(19|20)\d\d)(?<month>0\d|1[0-2])(?<day>\d\d)/,
  /^(?<first>\d\d)(?<second>\d\d)(?<year>(19|20)\d\d|\d\d)(?![\d.])/,
  /^(?<first>\d\d?)[-/.](?<second>\d\d?)[-/.](?<year>\d{4}|\d\d)(?!\d)/,
  /^(?<day>\d\d?)(st|nd|rd|th|\.)?[- /]?(?<name>[a-z]{3,9})\.?,?[- /]?(?<year>\d{4}|\d\d)(?!\d)/,
  /^(?<name>[a-z]{3,9})\.?[- ](?<day>\d\d?)(st|nd|rd|th)?,?[- ](?<year>\d{4})(?!\d)/,
];
const CLOCK = /^(?:t|,? (?:at )?|_)?(\d\d?)[:.]?(\d\d)(?:[:.]?(\d\d)(?:[.,](\d+))?)?(?: ?([ap])\.?m\.?)?/;
const ZONE = /^ ?(z|utc|gmt)? ?(?:([+-])(\d\d?)(?::?(\d\d))?)?(?: utc| ?\(.*\)|\[.*\])?$/;

/**
 * Reads a time as people and spreadsheets write it, by respelling it as ISO 8601. Gives NaN for what is no
 * date at all, and otherwise a fault as the end of a sentence.
 */
export function readSpelledTime(spelled: string, timeZone: string, order?: DateOrder): number | string {
  const date = matchDate(spelled);
  if (!date?.groups) return Number.NaN;
  const { name, first, second } = date.groups;
  let { year, month, day } = date.groups;
  if (name) month = String(MONTHS.findIndex((full) => full.startsWith(name)) + 1);
  if (first && order === 'ymd' && year.length === 2) [year, month, day] = [first, second, year];
  else if (first) {
    if (!order && /^\d{6}$/.test(date[0])) return `could have the year, ${AMBIGUOUS_DATE}`;
    const settled = order && order !== 'ymd' ? order : orderOf(date);
    if (!settled && Number(first) !== Number(second)) return `could have ${AMBIGUOUS_DATE}`;
    [day, month] = settled === 'dmy' ? [first, second] : [second, first];
  }

  const afterDate = date.input.slice(date[0].length);
  const clock = CLOCK.exec(afterDate);
  const [matched = '', hour = '0', minute, seconds, fraction = '0', half] = clock ?? [];
  const zone = ZONE.exec(afterDate.slice(matched.length));
  if (!zone) return 'ends in no known time of day or zone: give an offset, as in 2027-01-01T10:00:00-06:00';
  const hours = half && Number(hour) <= 12 ? (Number(hour) % 12) + (half === 'p' ? 12 : 0) : hour;
  const offset = zone[2] ? `${zone[2]}${pair(zone[3])}:${pair(zone[4])}` : zone[1] ? 'Z' : '';
  const fullYear = year.length === 4 ? year : `${Number(year) < 70 ? 20 : 19}${year}`;
  const isoClock = `${pair(hours)}:${pair(minute)}:${pair(seconds)}.${fraction}`;
  const timeMs = readIsoTime(`${fullYear}-${pair(month)}-${pair(day)}T${isoClock}${offset}`, timeZone);
  return Number.isNaN(timeMs) ? 'is not a date and time that exists' : timeMs;
}

/** The order that a date proves, as 31/01/2026 does. */
export function dateOrderOf(spelled: string): DateOrder | undefined {
  const date = matchDate(spelled);
  // Six digits in a row prove nothing, since 310126 may also be a day in 2031.
  return date?.groups?.first && !/^\d{6}$/.test(date[0]) ? orderOf(date) : undefined;
}

function orderOf(date: RegExpExecArray): DateOrder | undefined {
  if (Number(date.groups?.first) > 12) return 'dmy';
  if (Number(date.groups?.second) > 12) return 'mdy';
  // Nobody who writes dates with points puts the month first.
  return date[0].includes('.') ? 'dmy' : undefined;
}

function matchDate(spelled: string): RegExpExecArray | undefined {
  if (spelled.length > MAX_LENGTH) return undefined;
  const text = spelled.trim().toLowerCase().replace(/\s+/g, ' ').replace(WEEKDAY, '');
  for (const pattern of DATES) {
    const date = pattern.exec(text);
    if (date) return date;
  }
  return undefined;
}

function pair(digits: string | number = 0): string {
  return String(digits).padStart(2, '0');
}
