import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { briefLegs, Track } from '../../test/contract/trip-tracks.ts';
import { startDriver } from '../../test/driver.ts';
import { runCommand } from '../../test/harness.ts';
import { circle, START_MS } from '../../test/scenario.ts';
import { jsonLines } from './write-output.ts';

const folder = mkdtempSync(join(tmpdir(), 'fenceline-replay-'));
afterAll(() => rmSync(folder, { recursive: true }));

const fences = [circle({ id: 'depot' })];
const van = new Track(START_MS)
  .park(600, { attributes: { ignition: true } })
  .drive(3000)
  .park(420)
  .drive(-3000)
  .park(600);
const bus = new Track(START_MS, 'bus').at(0, 0).drive(1500).park(600);
const positions = [...van.fixes, ...bus.fixes];
const [fenceFile, positionFile] = [fences, positions].map((records, number) => {
  const file = join(folder, `${number}.ndjson`);
  writeFileSync(file, jsonLines(records));
  return file;
});

async function replay(...options) {
  const { stdout, ...rest } = await runCommand(['replay', '--positions', positionFile, ...options]);
  return {
    ...rest,
    items: stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line)),
  };
}

test.each(['visits', 'trips', 'stops'])('--output %s gives what a server lists', async (output) => {
  const driver = await startDriver();
  await driver.post('/v1/fences', fences);
  await driver.post('/v1/positions', positions);
  await driver.advance();
  const { items, stderr } = await replay('--fences', fenceFile, '--output', output);
  expect(items.length).toBeGreaterThan(2);
  expect(items).toEqual(await driver.all(`/v1/${output}`));
  expect(stderr).toContain(`${items.length} ${output} from`);
});

test('trips need no fences, and take the length of a stop', async () => {
  const { items } = await replay('--output', 'trips', '--stop-seconds', '500');
  expect(briefLegs(items, START_MS)).toEqual(['trip 0-150 1500 m', 'trip 600-1620 6000 m']);
  expect((await replay()).stderr).toContain('Give --fences');
});
