/** Ids in which 0 stands for the one before. A busy worker passes each vehicle's rows on together. */
export type Runs = (string | 0)[];

export function toRuns(ids: readonly string[]): Runs {
  return ids.map((id, row) => (row > 0 && id === ids[row - 1] ? 0 : id));
}

/** Fills the runs in where they lie. */
export function fromRuns(runs: Runs): string[] {
  for (let row = 1; row < runs.length; row++) if (runs[row] === 0) runs[row] = runs[row - 1];
  return runs as string[];
}
