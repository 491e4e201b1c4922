import { hash } from 'node:crypto';
import { KEY_SEPARATOR } from '../../schemas/scalars.ts';

const TIME_DIGITS = 9;
const HASH_DIGITS = 20;

/**
 * An id that derives from its cause, so that deciding the same thing twice gives the same id. It starts with
 * the time, which makes it cheap to index and lets it be found in a history that is arranged by time.
 */
export function derivedId(timeMs: number, ...causes: (string | number)[]): string {
  const digest = hash('sha256', causes.join(KEY_SEPARATOR), 'hex').slice(0, HASH_DIGITS);
  return timeMs.toString(36).padStart(TIME_DIGITS, '0') + digest;
}

/** NaN if this is no id of ours. */
export function timeOfId(id: string): number {
  const isWellFormed = id.length === TIME_DIGITS + HASH_DIGITS && /^[0-9a-z]+$/.test(id);
  return isWellFormed ? Number.parseInt(id.slice(0, TIME_DIGITS), 36) : Number.NaN;
}
