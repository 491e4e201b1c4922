import type { TimeQuery } from '../../schemas/query.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { readTime } from '../text/time.ts';

export interface TimeRange {
  fromMs?: number;
  toMs?: number;
}

export function readTimeRange({ from, to }: TimeQuery, timeZone: string): TimeRange {
  const [fromMs, toMs] = [readQueryTime(from, timeZone, 'from'), readQueryTime(to, timeZone, 'to')];
  if (fromMs !== undefined && toMs !== undefined && fromMs > toMs) {
    throw new Refusal('invalid', 'from is after to: swap them.', 'from');
  }
  return { fromMs, toMs };
}

function readQueryTime(text: string | undefined, timeZone: string, field: string): number | undefined {
  // A "+" that was not escaped in the URL arrives as a space.
  return text === undefined
    ? undefined
    : readTime(text.replace(/(T[\d:.]+) (\d\d:?\d\d)$/, '$1+$2'), timeZone, field);
}
