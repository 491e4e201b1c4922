import { dateOf } from './days.ts';

const MAX_HOURS = 100;
const whole = new Intl.NumberFormat(undefined, { maximumFractionDigits: 0 });
const tenths = new Intl.NumberFormat(undefined, { maximumFractionDigits: 1 });
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
const weekday = new Intl.DateTimeFormat(undefined, {
  weekday: 'short',
  day: 'numeric',
  month: 'short',
  year: 'numeric',
});

/** A dash stands for a figure that is not known. */
export function figure(value: number | null | undefined): string {
  return value === null || value === undefined ? '–' : (value < 10 ? tenths : whole).format(value);
}

export function counted(count: number, noun: string): string {
  return `${figure(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function distance(meters: number): string {
  return meters < 10_000 ? `${figure(meters)} m` : kilometres(meters);
}

/** A mileage, which reads best in one unit however short it is. */
export function kilometres(meters: number): string {
  return `${tenths.format(meters / 1000)} km`;
}

/** In its two largest units. Hours go on past a day, since they are what shifts and bills are counted in. */
export function duration(seconds: number): string {
  const all = Math.max(0, Math.floor(seconds));
  const [minutes, hours] = [Math.floor(all / 60), Math.floor(all / 3600)];
  const rest = (count: number, unit: string): string => (count > 0 ? ` ${count} ${unit}` : '');
  if (minutes < 1) return `${all} s`;
  if (hours < 1) return `${minutes} min${rest(all % 60, 's')}`;
  if (hours < MAX_HOURS) return `${hours} h${rest(minutes % 60, 'min')}`;
  return `${whole.format(Math.floor(hours / 24))} days${rest(hours % 24, 'h')}`;
}

export function timeOfDay(time: string | number): string {
  return clock.format(new Date(time));
}

/** With its date unless that is `onDate`. */
export function moment(time: string, onDate = dateOf(Date.now())): string {
  return dateOf(Date.parse(time)) === onDate ? timeOfDay(time) : calendar.format(new Date(time));
}

/** From one time to another, with their dates unless both are on `onDate`. */
export function timeSpan(start: string, end: string, onDate = dateOf(Date.now())): string {
  if (start === end) return moment(start, onDate);
  const [startDate, endDate] = [start, end].map((time) => dateOf(Date.parse(time)));
  if (startDate !== endDate)
    return `${calendar.format(new Date(start))} to ${calendar.format(new Date(end))}`;
  return `${startDate === onDate ? '' : `${dayName(startDate)}, `}${timeOfDay(start)} to ${timeOfDay(end)}`;
}

/** Such as "Mon, 4 Jan 2027". */
export function dayName(date: string): string {
  return weekday.format(new Date(`${date}T12:00`));
}

export function coordinates(latitude: number, longitude: number): string {
  return `${latitude.toFixed(5)}, ${longitude.toFixed(5)}`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
