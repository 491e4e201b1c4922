import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { expectFlow, expectRealSilenceNoticed, expectUndisturbed, startRun } from './fault-run.ts';
import { KILL_COUNT, killAtRandom, whileFrozen } from './kills.ts';
import { SILENT_SECONDS } from './traffic.ts';

test(`${KILL_COUNT} SIGKILLs change nothing`, { timeout: 180_000 + KILL_COUNT * 15_000 }, async () => {
  const run = await startRun();
  await killAtRandom(run.processes, 1200);
  await expectUndisturbed(run);
});

test('SIGTERM, downtime and a freeze change nothing', { timeout: 180_000 }, async () => {
  const run = await startRun();
  expect(await run.api.stop('SIGTERM')).toBe(0);
  await sleep(1000 * SILENT_SECONDS);
  await run.api.start();
  await expectFlow(run);
  await whileFrozen(run.api, () => sleep(1000 * (SILENT_SECONDS + 1)));
  await expectUndisturbed(run);
  await expectRealSilenceNoticed(run);
});
