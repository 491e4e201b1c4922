// Installs what is missing and rebuilds what is stale. It runs before anything is installed, so it may
// use only Node's own modules.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const WEB_CONFIG = 'pipeline/web/vite.config.ts';
const WEB_OUTPUT = join('dist', 'web', '/');
const STAMP = 'dist/.sources';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
checkNode();
replaceLinkToClone();
if (!isInstalled()) install();
const sources = fingerprintOfSources();
if (!existsSync(STAMP) || readFileSync(STAMP, 'utf8') !== sources) {
  rmSync(STAMP, { force: true });
  build();
  writeFileSync(STAMP, sources);
}

function checkNode() {
  const oldest = readJson('package.json').engines.node.replace('>=', '');
  if (process.versions.node.localeCompare(oldest, 'en', { numeric: true }) < 0) {
    fail(`Fenceline needs Node ${oldest} or later, and this is ${process.versions.node}.`);
  }
}

/**
 * Works around a fault in `npm install --global git+…`. npm prepares a temporary clone by running a second npm,
 * which inherits `--global`. That one puts a link to the clone where the package is about to be unpacked, and the
 * clone is later deleted. This function replaces the link with an empty folder.
 *
 * It works only while `bundleDependencies` names a package (any will do). That makes npm wait for this script
 * before it unpacks the other packages.
 */
function replaceLinkToClone() {
  const { _PACOTE_NO_PREPARE_: gitSource, npm_config_global_prefix: prefix } = process.env;
  if (!gitSource || !prefix) return;
  const link = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', 'fenceline');
  if (!existsSync(link) || realpathSync(link) !== realpathSync('.')) return;
  unlinkSync(link);
  mkdirSync(link);
}

function isInstalled() {
  return Object.entries(readJson('package-lock.json').packages).every(([folder, locked]) => {
    const manifest = join(folder, 'package.json');
    // Optional packages are mostly binaries for other platforms.
    if (!existsSync(manifest)) return locked.optional === true;
    return folder === '' || readJson(manifest).version === locked.version;
  });
}

function install() {
  const flags = [
    // No install script is needed: native packages ship their binaries, and our `prepare` is this script.
    '--ignore-scripts',
    // Override the settings inherited from the npm that ran us, such as those of `npm install --global git+…`.
    '--include=dev',
    '--global=false',
    '--location=project',
    '--dry-run=false',
    '--no-save',
    '--no-audit',
    '--no-fund',
  ];
  run('Installing packages', `npm install ${flags.join(' ')}`);
}

function build() {
  run('Compiling', 'node node_modules/typescript/bin/tsc');
  removeOrphans();
  if (existsSync(WEB_CONFIG)) {
    run(
      'Building the map',
      `node node_modules/vite/bin/vite.js build --logLevel warn --config ${WEB_CONFIG}`,
    );
  }
}

/** The compiler leaves behind the output of a source that was renamed or deleted. */
function removeOrphans() {
  for (const file of filesUnder('dist')) {
    const source = /^dist.(.+?)\.(?:js|d\.ts)$/.exec(file)?.[1];
    if (source && !file.startsWith(WEB_OUTPUT) && !existsSync(`${source}.ts`)) rmSync(file);
  }
}

function fingerprintOfSources() {
  const sourceFiles = readJson('tsconfig.json').include.filter(existsSync).flatMap(filesUnder);
  const hash = createHash('sha256');
  for (const file of ['package.json', 'package-lock.json', 'tsconfig.json', ...sourceFiles.sort()]) {
    if (!file.endsWith('.test.ts')) hash.update(`${file}\0`).update(readFileSync(file));
  }
  return hash.digest('hex');
}

function filesUnder(folder) {
  return readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
}

function readJson(file) {
  return JSON.parse(readFileSync(file, 'utf8'));
}

function run(step, command) {
  console.error(`${step}…`);
  // Output goes to standard error, to keep standard output clean for the command that runs after this script. A
  // shell is needed because npm is a batch file on Windows.
  const { status } = spawnSync(command, { shell: true, stdio: ['ignore', 2, 2] });
  if (status !== 0) fail(`${step} failed: ${command}`);
}

function fail(message) {
  console.error(message);
  process.exit(1);
}
