import { type Rows, TIME } from './rows.ts';

const HOUR_MS = 3_600_000;
const MIN_HOUR_ROWS = 4096;

/**
 * Divides rows into buckets, each of which becomes a segment. A busy hour gets its own, and the rest of its day shares
 * one. Otherwise a few old rows would make a large segment span many hours, and searches of those hours would read it.
 * An hour's bucket has an odd number and a day's an even one.
 */
export function divideIntoBuckets(rows: Rows): Map<number, Uint32Array> {
  const runs: { hour: number; start: number; end: number }[] = [];
  const hourSizes = new Map<number, number>();
  for (let start = 0, end = 0; start < rows.rowCount; start = end) {
    const hour = Math.floor(rows.value(start, TIME) / HOUR_MS);
    while (end < rows.rowCount && Math.floor(rows.value(end, TIME) / HOUR_MS) === hour) end++;
    runs.push({ hour, start, end });
    hourSizes.set(hour, (hourSizes.get(hour) ?? 0) + end - start);
  }

  const bucketOf = (hour: number): number =>
    (hourSizes.get(hour) as number) >= MIN_HOUR_ROWS ? 2 * hour + 1 : 2 * Math.floor(hour / 24);
  const sizes = new Map<number, number>();
  for (const [hour, size] of hourSizes) sizes.set(bucketOf(hour), (sizes.get(bucketOf(hour)) ?? 0) + size);
  const buckets = new Map([...sizes].map(([bucket, size]) => [bucket, new Uint32Array(size)]));
  for (const { hour, start, end } of runs) {
    const bucket = bucketOf(hour);
    const numbers = buckets.get(bucket) as Uint32Array;
    const left = sizes.get(bucket) as number;
    for (let row = start; row < end; row++) numbers[numbers.length - left + row - start] = row;
    sizes.set(bucket, left - (end - start));
  }
  return buckets;
}
