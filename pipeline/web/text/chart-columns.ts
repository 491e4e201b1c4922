import type { Driving } from '../../../schemas/trip.ts';
import { addDays } from './days.ts';

const MAX_COLUMNS = 62;

/** `length` is how much of a date names the period. */
const PERIODS = [
  { name: 'day', length: 10, format: { day: 'numeric', month: 'short' } },
  { name: 'month', length: 7, format: { month: 'short', year: 'numeric' } },
  { name: 'year', length: 4, format: { year: 'numeric' } },
] as const;

export interface Columns {
  period: string;
  columns: { label: string; meters: number }[];
}

/** Distances by the shortest period that fits in a chart. One with no driving still has its column. */
export function chartColumns(
  rows: readonly Pick<Driving, 'day' | 'distanceMeters'>[],
  first: string,
  last: string,
): Columns {
  const dates: string[] = [];
  for (let date = first; date <= last; date = addDays(date, 1)) dates.push(date);
  const fits = ({ length }: { length: number }): boolean =>
    new Set(dates.map((date) => date.slice(0, length))).size <= MAX_COLUMNS;
  const { name, length, format } = PERIODS.find(fits) ?? PERIODS[2];
  const labels = new Intl.DateTimeFormat(undefined, format);
  const metersOn = new Map(rows.map(({ day, distanceMeters }) => [day, distanceMeters]));
  const columns = new Map<string, Columns['columns'][number]>();
  for (const date of dates) {
    const key = date.slice(0, length);
    const column = columns.get(key) ?? { label: labels.format(new Date(`${date}T12:00`)), meters: 0 };
    column.meters += metersOn.get(date) ?? 0;
    columns.set(key, column);
  }
  return { period: name, columns: [...columns.values()] };
}

/** A round number at or above the tallest column, whose half is round too. */
export function axisTop(tallestMeters: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(1000, tallestMeters)));
  return power * ([1, 2, 3, 4, 6, 8].find((step) => step * power >= tallestMeters) ?? 10);
}
