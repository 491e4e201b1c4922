import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { eventually } from './harness.ts';

const ROOT = join(import.meta.dirname, '..');
const INSTALL = ['install', '--prefer-offline', '--no-audit', '--no-fund'];

/** Each installs into the folder, and gives the command and the folder whose `node_modules` has the package. */
const WAYS = {
  async 'locally, from the tarball'(folder) {
    // The build is already there, and other tests are running from it.
    const packed = await run(
      'npm',
      ['pack', '--ignore-scripts', '--silent', '--pack-destination', folder],
      ROOT,
    );
    writeFileSync(join(folder, 'package.json'), '{}');
    await run('npm', [...INSTALL, '--engine-strict', `./${packed.trim().split('\n').at(-1)}`], folder);
    return [join(folder, 'node_modules/.bin/fenceline'), folder];
  },

  async 'globally, from a git URL'(folder) {
    // A repository of the files as they are, committed or not.
    const git = (...args) =>
      run('git', [`--git-dir=${folder}/source.git`, `--work-tree=${ROOT}`, ...args], ROOT);
    await run('git', ['init', '--bare', 'source.git'], folder);
    await git('add', '--all');
    await git(
      '-c',
      'user.name=Test',
      '-c',
      'user.email=test@example.com',
      'commit',
      '--no-gpg-sign',
      '--message=All',
    );
    await run(
      'npm',
      [...INSTALL, '--global', `--prefix=${folder}`, `git+file://${folder}/source.git`],
      folder,
    );
    return [join(folder, 'bin/fenceline'), join(folder, 'lib')];
  },
};

describe.skipIf(process.platform === 'win32').for(Object.keys(WAYS))('installed %s', (way) => {
  const folder = mkdtempSync(join(tmpdir(), 'fenceline-install-'));
  let [fenceline, home] = [];
  beforeAll(async () => {
    [fenceline, home] = await WAYS[way](folder);
  }, 600_000);
  afterAll(() => rmSync(folder, { recursive: true }));

  test('replay works', async () => {
    const [fences, positions] = ['fences.geojson', 'positions.csv'].map(
      (name) => `node_modules/fenceline/examples/files/${name}`,
    );
    expect(await run(fenceline, ['replay', '--fences', fences, '--positions', positions], home)).toContain(
      '"type":"enter"',
    );
  });

  test('the demo runs, and serves the map', async () => {
    const demo = spawn(fenceline, ['demo', '--port', '0'], { cwd: home });
    onTestFinished(async () => void (demo.kill() && (await once(demo, 'exit'))));
    let output = '';
    demo.stdout.on('data', (text) => {
      output += text;
    });
    const url = await eventually(() => output.match(/(http:\S+\/)#key=/)?.[1]);
    const script = (await (await fetch(url)).text()).match(/<script[^>]* src="([^"]+)"/)[1];
    expect((await fetch(new URL(script, url))).status).toBe(200);
  });

  test('the client imports, with its types', async () => {
    const source = `import { type Alert, Fenceline } from 'fenceline';
      const client = new Fenceline({ url: 'http://127.0.0.1:4700', key: 'key' });
      export const read = (): Promise<Alert[]> => client.alerts({ type: 'breach', 'attr.route': 7 }).all();
      // @ts-expect-error
      export const wrong = (): unknown => client.alerts({ type: 'lost' });
      console.log(client.url);`;
    writeFileSync(join(home, 'client.mts'), source);
    await run(join(ROOT, 'node_modules/.bin/tsc'), ['--strict', '--module', 'nodenext', 'client.mts'], home);
    expect(await run(process.execPath, ['client.mjs'], home)).toBe('http://127.0.0.1:4700\n');
  });

  test('fenceline/geo imports, with its types', async () => {
    const source = `import { coverRanges, zKey } from 'fenceline/geo';
      const key: number = zKey(30.27, -97.74);
      const ranges = coverRanges({ latitude: 30.27, longitude: -97.74, radiusMeters: 500 });
      // @ts-expect-error
      export const wrong = (): unknown => zKey('north', 0);
      console.log(ranges.some(({ from, to }) => from <= key && key <= to));`;
    writeFileSync(join(home, 'use.mts'), source);
    await run(join(ROOT, 'node_modules/.bin/tsc'), ['--strict', '--module', 'nodenext', 'use.mts'], home);
    expect(await run(process.execPath, ['use.mjs'], home)).toBe('true\n');
  });
});

async function run(command, args, cwd) {
  return (await promisify(execFile)(command, args, { cwd })).stdout;
}
