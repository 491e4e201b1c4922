/** Both ends are included. */
export interface KeyRange {
  from: number;
  to: number;
}

/** More ranges than this cost more to ask for than they save in reading. */
export const MAX_RANGES = 1024;

/** Adds keys that lie above all those in `ranges`, joining them to the last range if they follow on. */
export function appendRange(ranges: KeyRange[], from: number, to: number): void {
  const last = ranges.length > 0 ? ranges[ranges.length - 1] : undefined;
  if (last?.to === from - 1) last.to = to;
  else ranges.push({ from, to });
}

/** Joins sorted ranges over their smallest gaps until `maxRanges` are left, which adds the fewest keys. */
export function closeSmallestGaps(ranges: KeyRange[], maxRanges: number): KeyRange[] {
  const excess = ranges.length - maxRanges;
  if (excess <= 0) return ranges;
  const gaps = new Float64Array(ranges.length - 1);
  for (let i = 0; i < gaps.length; i++) gaps[i] = ranges[i + 1].from - ranges[i].to;
  const widestClosed = gaps.sort()[excess - 1];
  let tiesToClose = excess - gaps.indexOf(widestClosed);

  const joined = [ranges[0]];
  for (let i = 1; i < ranges.length; i++) {
    const last = joined[joined.length - 1];
    const gap = ranges[i].from - last.to;
    if (gap < widestClosed || (gap === widestClosed && tiesToClose-- > 0)) last.to = ranges[i].to;
    else joined.push(ranges[i]);
  }
  return joined;
}
