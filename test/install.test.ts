import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { eventually } from './harness.ts';

const ROOT = join(import.meta.dirname, '..');

describe.skipIf(process.platform === 'win32')('installed from the tarball, outside the checkout', () => {
  const folder = mkdtempSync(join(tmpdir(), 'fenceline-install-'));
  const fenceline = join(folder, 'node_modules/.bin/fenceline');
  const run = async (command, args, cwd = folder) =>
    (await promisify(execFile)(command, args, { cwd })).stdout;

  beforeAll(async () => {
    // The build is already there, and other tests are running from it.
    const packed = await run(
      'npm',
      ['pack', '--ignore-scripts', '--silent', '--pack-destination', folder],
      ROOT,
    );
    writeFileSync(join(folder, 'package.json'), '{"type":"module"}');
    await run('npm', [
      'install',
      '--prefer-offline',
      '--no-audit',
      '--no-fund',
      `./${packed.trim().split('\n').at(-1)}`,
    ]);
  }, 300_000);
  afterAll(() => rmSync(folder, { recursive: true }));

  test('replay works', async () => {
    const [fences, positions] = ['fences.geojson', 'positions.csv'].map(
      (name) => `node_modules/fenceline/examples/files/${name}`,
    );
    expect(await run(fenceline, ['replay', '--fences', fences, '--positions', positions])).toContain(
      '"type":"enter"',
    );
  });

  test('the demo runs, and serves the map', async () => {
    const demo = spawn(fenceline, ['demo', '--port', '0'], { cwd: folder });
    onTestFinished(async () => void (demo.kill() && (await once(demo, 'exit'))));
    let output = '';
    demo.stdout.on('data', (text) => {
      output += text;
    });
    const url = await eventually(() => output.match(/(http:\S+\/)#key=/)?.[1]);
    const script = (await (await fetch(url)).text()).match(/<script[^>]* src="([^"]+)"/)[1];
    expect((await fetch(new URL(script, url))).status).toBe(200);
  });

  test('fenceline/geo imports, with its types', async () => {
    const source = `import { coverRanges, zKey } from 'fenceline/geo';
      const key: number = zKey(30.27, -97.74);
      const ranges = coverRanges({ latitude: 30.27, longitude: -97.74, radiusMeters: 500 });
      // @ts-expect-error
      export const wrong = (): unknown => zKey('north', 0);
      console.log(ranges.some(({ from, to }) => from <= key && key <= to));`;
    writeFileSync(join(folder, 'use.ts'), source);
    await run(join(ROOT, 'node_modules/.bin/tsc'), ['--strict', '--module', 'nodenext', 'use.ts']);
    expect(await run(process.execPath, ['use.js'])).toBe('true\n');
  });
});
