import { dateOf } from './days.ts';

const whole = new Intl.NumberFormat(undefined, { maximumFractionDigits: 0 });
const tenths = new Intl.NumberFormat(undefined, { maximumFractionDigits: 1 });
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

/** A dash stands for a figure that is not known. */
export function figure(value: number | null | undefined): string {
  return value === null || value === undefined ? '–' : (value < 10 ? tenths : whole).format(value);
}

export function counted(count: number, noun: string): string {
  return `${figure(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function distance(meters: number): string {
  return meters < 10_000 ? `${figure(meters)} m` : `${tenths.format(meters / 1000)} km`;
}

export function duration(seconds: number): string {
  const minutes = Math.floor(seconds / 60);
  if (minutes < 1) return `${Math.max(0, Math.floor(seconds))} s`;
  if (minutes < 60) return `${minutes} min`;
  return minutes < 48 * 60
    ? `${Math.floor(minutes / 60)} h ${minutes % 60} min`
    : `${Math.floor(minutes / 1440)} days`;
}

export function timeOfDay(time: string | number): string {
  return clock.format(new Date(time));
}

/** With its date unless that is today's. */
export function moment(time: string): string {
  return dateOf(Date.parse(time)) === dateOf(Date.now()) ? timeOfDay(time) : calendar.format(new Date(time));
}

export function coordinates(latitude: number, longitude: number): string {
  return `${latitude.toFixed(5)}, ${longitude.toFixed(5)}`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
