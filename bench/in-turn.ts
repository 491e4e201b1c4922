import { percentile, whole } from './setup.ts';

/** Runs the contenders in turn, over and over, so that a slow spell of the machine hits them all. Gives each one's results. */
export async function inTurn<Result>(
  runCount: number,
  contenders: readonly ((() => Promise<Result>) | undefined)[],
): Promise<Result[][]> {
  const results = contenders.map((): Result[] => []);
  for (let run = 0; run < runCount; run++)
    for (const [place, contender] of contenders.entries())
      if (contender) results[place].push(await contender());
  return results;
}

export function median(values: readonly number[]): number {
  return percentile(values, 0.5);
}

export function medianAndRange(values: readonly number[]): string {
  return `${whole(median(values))} (${whole(Math.min(...values))} to ${whole(Math.max(...values))})`;
}

/** The ratio is that of the medians. `theirs` is empty if Tile38 was not run. */
export function compareRuns(ours: readonly number[], theirs: readonly number[], unit: string): string {
  const own = `${medianAndRange(ours)} ${unit}`;
  if (theirs.length === 0) return own;
  return `${own}; Tile38 ${medianAndRange(theirs)}; ${(median(ours) / median(theirs)).toFixed(2)}x`;
}

/** The number of connections with which a trial is fastest. */
export async function bestLanes(trial: (lanes: number) => Promise<{ rate: number }>): Promise<number> {
  let best = { lanes: 0, rate: 0 };
  for (const lanes of [1, 8, 50]) {
    const { rate } = await trial(lanes);
    if (rate > best.rate) best = { lanes, rate };
  }
  return best.lanes;
}
