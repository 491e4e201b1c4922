import { IANAZone } from 'luxon';
import { DAY_MS } from './day.ts';

const MINUTE_MS = 60_000;
const MAX_REMEMBERED = 10_000;

// Asking Intl takes microseconds, so answers are remembered.
const knownZones = new Set(['UTC']);
const offsetsByZone = new Map<string, Map<number, number>>();

export function isTimeZone(name: string): boolean {
  if (knownZones.has(name)) return true;
  if (!IANAZone.isValidZone(name)) return false;
  if (knownZones.size < MAX_REMEMBERED) knownZones.add(name);
  return true;
}

/**
 * The instant at which a zone's clocks show `wallMs`. Where clocks go back it is the first of the two, and
 * a time that they skip is read as if they had not yet changed.
 */
export function fromWallTime(wallMs: number, timeZone: string): number {
  if (timeZone === 'UTC') return wallMs;
  const before = offsetMsAt(wallMs - DAY_MS, timeZone);
  if (offsetMsAt(wallMs - before, timeZone) === before) return wallMs - before;
  const after = offsetMsAt(wallMs + DAY_MS, timeZone);
  return wallMs - (offsetMsAt(wallMs - after, timeZone) === after ? after : before);
}

/** Clocks change only on a quarter of an hour. */
function offsetMsAt(timeMs: number, timeZone: string): number {
  let offsets = offsetsByZone.get(timeZone);
  if (!offsets || offsets.size > MAX_REMEMBERED * 10) {
    offsets = new Map();
    offsetsByZone.set(timeZone, offsets);
  }
  const quarter = Math.floor(timeMs / (15 * MINUTE_MS));
  let offsetMs = offsets.get(quarter);
  if (offsetMs === undefined) {
    offsetMs = Math.round(IANAZone.create(timeZone).offset(quarter * 15 * MINUTE_MS) * MINUTE_MS);
    offsets.set(quarter, offsetMs);
  }
  return offsetMs;
}
