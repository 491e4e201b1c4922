import { writeFileSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';

// Loaded into a server with --import. It notes each gap between the turns of a millisecond timer, and saves them on exit.

/** Times are counted from the Unix epoch, so that they can be compared between processes. */
export interface Span {
  fromMs: number;
  toMs: number;
}

const LEAST_NOTED_MS = 2;

if (isMainThread) {
  const pauses: Span[] = [];
  let fromMs = performance.timeOrigin + performance.now();
  setInterval(() => {
    const toMs = performance.timeOrigin + performance.now();
    if (toMs - fromMs >= LEAST_NOTED_MS) pauses.push({ fromMs, toMs });
    fromMs = toMs;
  }, 1).unref();
  process.on('exit', () => writeFileSync(process.env.PAUSES_FILE as string, JSON.stringify(pauses)));
}
