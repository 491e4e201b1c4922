import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { skipLoudly } from '../servers/skip-loudly.ts';

/** The release that wrote storage format 1. */
const COMMIT = '7b052e1';
const ROOT = join(import.meta.dirname, '../..');
const CACHE = join(homedir(), '.cache/fenceline');

export const hasRelease =
  spawnSync('git', ['cat-file', '-e', `${COMMIT}^{commit}`], { cwd: ROOT }).status === 0;
if (!hasRelease)
  skipLoudly('The upgrade tests', 'They need the whole git history: run git fetch --unshallow.');

/** Builds that release from the repository's history, once, and gives its `fenceline` command. */
export function releasedProgram(): string {
  const folder = join(CACHE, `release-${COMMIT}`);
  if (!existsSync(folder)) {
    mkdirSync(CACHE, { recursive: true });
    const draft = mkdtempSync(`${folder}-`);
    const input = execFileSync('git', ['archive', COMMIT], { cwd: ROOT, maxBuffer: 2 ** 28 });
    execFileSync('tar', ['-x'], { cwd: draft, input });
    execFileSync(process.execPath, ['scripts/bootstrap.js'], { cwd: draft, stdio: 'pipe' });
    // Another test file may have built it meanwhile.
    if (existsSync(folder)) rmSync(draft, { recursive: true });
    else renameSync(draft, folder);
  }
  return join(folder, 'bin/fenceline.js');
}
