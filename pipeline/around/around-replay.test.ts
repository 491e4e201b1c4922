import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { bruteForce, fix, linesOf, wander } from '../../test/around-rig.ts';
import { runCommand } from '../../test/harness.ts';
import { CENTER } from '../../test/scenario.ts';
import { seededRandom } from '../../test/seeded-random.ts';

async function replayed(fixes, settings) {
  const folder = mkdtempSync(join(tmpdir(), 'fenceline-around-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const vehicles = [...new Set(fixes.map(({ vehicleId }) => vehicleId))];
  const fence = { id: 'near', around: { vehicles }, radiusMeters: 100, marginMeters: 20, ...settings };
  writeFileSync(join(folder, 'fences.json'), JSON.stringify([fence]));
  const input = fixes.map(({ timeMs, ...rest }) => JSON.stringify({ ...rest, timestamp: timeMs })).join('\n');
  const { stdout, stderr } = await runCommand(
    ['replay', '--fences', join(folder, 'fences.json'), '--positions', '-'],
    {},
    input,
  );
  return {
    fence,
    stderr,
    alerts: stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  };
}

test('replay equals brute force, also when a timer has it go second by second', async () => {
  const fixes = wander(seededRandom(5), CENTER, 12, 600);
  for (const dwellSeconds of [undefined, 45]) {
    const { fence, alerts } = await replayed(fixes.toReversed(), { dwellSeconds });
    expect(linesOf(alerts.filter(({ type }) => type !== 'dwell'))).toEqual(bruteForce(fixes, fence));
    expect(alerts.some(({ type }) => type === 'dwell')).toBe(dwellSeconds !== undefined);
  }
}, 60_000);

test('replay says when a fence is crowded', async () => {
  const { stderr } = await replayed(Array.from({ length: 60 }, (_, number) => fix(`v${number}`, 0, 0)));
  expect(stderr).toContain('Fence near passed some pairs over');
}, 60_000);
