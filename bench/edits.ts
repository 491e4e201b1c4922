import { readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Fenceline } from './fenceline.ts';
import { runOverHttp, SteadyLoad } from './latency.ts';
import type { Span } from './pause-probe.ts';
import { type BenchSetup, report, spread } from './setup.ts';
import { circleWorkload } from './workloads.ts';

const EDIT_INTERVAL_MS = 100;
/** Time enough after an edit's answer for the vehicles to be checked against it. */
const AFTERMATH_MS = 10;

/**
 * Measures the longest pause of the server's main thread during each edit. For comparison, it also measures an
 * equally long stretch between edits.
 */
export async function benchEdits(setup: BenchSetup): Promise<void> {
  const { fences, fixes } = circleWorkload({ ...setup, scale: 0.3 });
  const load = new SteadyLoad(fixes);
  const edits: Span[] = [];
  const probe = {
    NODE_OPTIONS: `--import ${new URL('pause-probe.js', import.meta.url)}`,
    PAUSES_FILE: join(tmpdir(), `fenceline-pauses-${process.pid}.json`),
  };
  await Fenceline.use(async (server) => {
    await server.addFences(fences);
    let isRunning = true;
    const running = runOverHttp(server, load).finally(() => {
      isRunning = false;
    });
    for (let edit = 0; isRunning; await sleep(EDIT_INTERVAL_MS)) {
      const fence = { ...fences[edit++], radiusMeters: 250 };
      const fromMs = performance.timeOrigin + performance.now();
      await server.client.request('PUT', `/v1/fences/${fence.id}`, fence);
      if (load.isWarm) edits.push({ fromMs, toMs: performance.timeOrigin + performance.now() });
    }
    await running;
  }, probe);
  const pauses: Span[] = JSON.parse(readFileSync(probe.PAUSES_FILE, 'utf8'));
  rmSync(probe.PAUSES_FILE);
  const longestPauses = (laterMs: number): number[] =>
    edits.map(({ fromMs, toMs }) => {
      const met = pauses.filter(
        (pause) => pause.toMs > fromMs + laterMs && pause.fromMs < toMs + AFTERMATH_MS + laterMs,
      );
      return Math.max(0, ...met.map(lengthMs));
    });
  report(
    `${edits.length} edits among 100,000 fences, at 10,000 positions a second`,
    spread(edits.map(lengthMs)),
  );
  report('The longest pause during each', spread(longestPauses(0)));
  report('The longest pause between edits', spread(longestPauses(EDIT_INTERVAL_MS / 2)));
  report('From position to alert meanwhile', spread(load.latenciesMs));
}

function lengthMs({ fromMs, toMs }: Span): number {
  return toMs - fromMs;
}
