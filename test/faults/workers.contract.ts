import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import {
  expectFlow,
  expectRealSilenceNoticed,
  expectUndisturbed,
  SESSION_SECONDS,
  startRun,
} from './fault-run.ts';
import { KILL_COUNT, killAtRandom, whileFrozen } from './kills.ts';
import { SILENT_SECONDS } from './traffic.ts';

const WORKERS = 'ingest,geofence,locate,archive,repair,notify,dispatch';

/** Faults of Fenceline's own processes, on a cluster. */
export function workerFaults(cluster) {
  test(`${KILL_COUNT} SIGKILLs change nothing`, { timeout: 300_000 + KILL_COUNT * 20_000 }, async () => {
    const run = await startRun(cluster.deploy(), ['api', WORKERS, '']);
    // Only the long form gets this far.
    const servers = { 15: 'redis', 30: 'kafka', 45: 'redis', 60: 'elasticsearch', 75: 'redis' };
    await killAtRandom(run.processes, 1000 * SESSION_SECONDS, async (count) => {
      await cluster[servers[count]]?.kill();
      await cluster[servers[count]]?.start();
    });
    await expectUndisturbed(run);
  });

  test('workers join, leave, and thaw after their session has ended', async () => {
    const run = await startRun(cluster.deploy(), ['api', WORKERS]);
    const [first, second] = [run.processes[1], await run.prepareProcess(WORKERS)];
    await second.start();
    await expectFlow(run);
    await whileFrozen(first, async () => {
      await sleep(1000 * (SILENT_SECONDS + 1));
      await expectFlow(run);
    });
    await expectFlow(run);
    expect(await second.stop('SIGTERM')).toBe(0);
    await expectUndisturbed(run);
    await expectRealSilenceNoticed(run);
  });

  test('no vehicle is called silent while the only API is down and the workers run', async () => {
    const run = await startRun(cluster.deploy(), ['api', WORKERS]);
    await run.api.kill();
    await sleep(1000 * (SILENT_SECONDS + 1));
    await run.api.start();
    await expectUndisturbed(run);
  });
}
