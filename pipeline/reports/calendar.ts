import { DateTime } from 'luxon';
import type { ReportScheduleRequest } from '../../schemas/report-schedule.ts';

export type Calendar = Pick<ReportScheduleRequest, 'every' | 'weekday'> & { at: string; timeZone: string };

/** When the first mail after this time is due. */
export function nextMailMs({ every, weekday = 'monday', at, timeZone }: Calendar, afterMs: number): number {
  const [hour, minute] = at.split(':').map(Number);
  const today = DateTime.fromMillis(afterMs, { zone: timeZone, locale: 'en' }).startOf('day');
  for (let days = 0; ; days++) {
    const day = today.plus({ days });
    const dueAtMs = day.set({ hour, minute }).toMillis();
    if (dueAtMs > afterMs && (every === 'day' || day.weekdayLong?.toLowerCase() === weekday)) return dueAtMs;
  }
}

/** What the mail that is due at this time covers. */
export function periodOf(
  { every, timeZone }: Calendar,
  dueAtMs: number,
): { from: string; to: string; name: string } {
  const end = DateTime.fromMillis(dueAtMs, { zone: timeZone }).startOf('day');
  const start = end.minus({ days: every === 'day' ? 1 : 7 }).startOf('day');
  const days = new Set([start, end.minus({ days: 1 })].map((day) => day.toISODate()));
  return { from: start.toISO() as string, to: end.toISO() as string, name: [...days].join(' to ') };
}
