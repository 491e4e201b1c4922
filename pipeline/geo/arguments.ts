import { type Area, isCircle } from './box.ts';

/** Throws an error that names the argument unless it is a finite number from `min` to `max`. */
export function checkNumber(name: string, value: unknown, min: number, max: number): void {
  if (typeof value === 'number' && Number.isFinite(value) && value >= min && value <= max) return;
  throw refusal(name, `a number ${describeRange(min, max)}`, value);
}

export function checkInteger(name: string, value: number, min: number, max: number): void {
  if (Number.isInteger(value) && value >= min && value <= max) return;
  throw refusal(name, `a whole number ${describeRange(min, max)}`, value);
}

export function checkPoint(latitude: unknown, longitude: unknown): void {
  checkNumber('latitude', latitude, -90, 90);
  checkNumber('longitude', longitude, -180, 180);
}

export function checkArea(area: Area): void {
  if (typeof area !== 'object' || area === null || !(isCircle(area) || 'west' in area)) {
    throw refusal('area', '{latitude, longitude, radiusMeters} or {west, south, east, north}', area);
  }
  if (isCircle(area)) {
    checkPoint(area.latitude, area.longitude);
    checkNumber('radiusMeters', area.radiusMeters, 0, Infinity);
  } else {
    checkNumber('west', area.west, -180, 180);
    checkNumber('east', area.east, -180, 180);
    checkNumber('south', area.south, -90, 90);
    checkNumber('north', area.north, area.south, 90);
  }
}

export function refusal(name: string, wanted: string, found: unknown): RangeError {
  return new RangeError(`${name} must be ${wanted}, but is ${describe(found)}`);
}

function describeRange(min: number, max: number): string {
  if (max !== Infinity) return `from ${min} to ${max}`;
  return min === -Infinity ? 'that is finite' : `of at least ${min}`;
}

function describe(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.slice(0, 40));
  if (Array.isArray(value)) return `a list of ${value.length}`;
  if (typeof value === 'object' && value !== null) return `{${Object.keys(value).slice(0, 8).join(', ')}}`;
  return String(value);
}
