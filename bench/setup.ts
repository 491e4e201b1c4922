export interface BenchSetup {
  /** A Tile38 server binary. Without it only Fenceline is measured. */
  tile38?: string;
  /** GeoJSON files of polygons for the polygon workload. Without them, made-up ones are used. */
  polygons: string[];
  /** Multiplies the number of positions in the throughput runs. */
  scale: number;
  /** How often a comparison is repeated. */
  runs: number;
  /** Where to write the comparison of throughput, as SVG. */
  chart?: string;
}

/** A figure is printed as soon as it is known, as a row of a Markdown table. */
export function report(work: string, ...figures: string[]): void {
  console.log(`| ${[work, ...figures].join(' | ')} |`);
}

export function whole(value: number): string {
  return Math.round(value).toLocaleString('en-US');
}

export function perSecond(count: number, elapsedMs: number): number {
  return (1000 * count) / elapsedMs;
}

export async function timeMs(work: () => Promise<unknown>): Promise<number> {
  const startMs = performance.now();
  await work();
  return performance.now() - startMs;
}

export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(share * values.length))];
}

export function spread(valuesMs: readonly number[]): string {
  const [median, high, worst] = [0.5, 0.99, 1].map((share) => percentile(valuesMs, share).toFixed(1));
  return `median ${median} ms, 99% ${high} ms, worst ${worst} ms`;
}

export function versus(ours: number, theirs: number | undefined, unit: string): string {
  const own = `${whole(ours)} ${unit}`;
  return theirs === undefined ? own : `${own}; Tile38 ${whole(theirs)}; ${(ours / theirs).toFixed(2)}x`;
}
