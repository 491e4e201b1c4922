import { isBlank, show, toNumber } from './values.ts';

const MAX_LENGTH = 40;
const ACCOUNTANTS_MINUS = /^\(([\d.]+)\)$|^([\d.]+)-$/;
const SEXAGESIMAL =
  /^([nsew-])? ?(\d+(?:\.\d+)?) ?[°º]?(?: ?(?<=\D)(\d+(?:\.\d+)?) ?['′’](?: ?(\d+(?:\.\d+)?) ?(?:["″”]|''))?)? ?([nsew])?$/;

/** Turns a file's own x and y into a longitude and a latitude. What it cannot read it passes on. */
export type ConvertPlace = (x: unknown, y: unknown) => unknown[];

export type Axis = 'latitude' | 'longitude';

/** Degrees from a number, or from text such as `30.27`, `30,27`, `97.74 W` or `30°16'12"N`; else NaN. */
export function toDegrees(value: unknown, axis: Axis): number {
  const number = toNumber(value);
  if (!Number.isNaN(number) || typeof value !== 'string' || value.length > MAX_LENGTH) return number;
  const text = value.trim().toLowerCase().replace(',', '.');
  const parts = SEXAGESIMAL.exec(text.replace(ACCOUNTANTS_MINUS, '-$1$2'));
  if (!parts) return Number.NaN;
  const [, before, degrees, minutes = 0, seconds = 0, after] = parts;
  const side = before ?? after ?? '';
  const isSound = Number(minutes) < 60 && Number(seconds) < 60 && !(before && after);
  if (!isSound || !(axis === 'latitude' ? '-ns' : '-ew').includes(side)) return Number.NaN;
  const size = Number(degrees) + Number(minutes) / 60 + Number(seconds) / 3600;
  return side === '-' || side === 's' || side === 'w' ? -size : size;
}

export const NO_FIX = 'latitude and longitude are both 0, which is what a device sends when it has no fix';
export const LOOKS_SWAPPED = 'latitude and longitude look swapped';
export const LOOKS_PROJECTED = 'these look like projected metres or feet, not WGS84 degrees';

/** Why two values are no place on Earth; undefined if they are one. */
export function placeFault(latitudeValue: unknown, longitudeValue: unknown): string | undefined {
  if (isBlank(latitudeValue)) return 'latitude is missing';
  if (isBlank(longitudeValue)) return 'longitude is missing';
  const latitude = Math.abs(toDegrees(latitudeValue, 'latitude'));
  const longitude = Math.abs(toDegrees(longitudeValue, 'longitude'));
  let hint = '';
  if (latitude > 1000 && longitude > 1000) hint = `; ${LOOKS_PROJECTED}`;
  else if (latitude <= 180 && longitude <= 90) hint = `; ${LOOKS_SWAPPED}`;
  if (!(latitude <= 90))
    return `latitude must be a number from -90 to 90, but is ${show(latitudeValue)}${hint}`;
  if (longitude <= 180) return undefined;
  return `longitude must be a number from -180 to 180, but is ${show(longitudeValue)}`;
}
