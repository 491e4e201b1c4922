import { spawnSync } from 'node:child_process';
import { findProgram } from './programs.ts';

const OLDEST_JAVA = 17;

/** What to install before this machine can start servers of its own. Empty when it can. */
export function missingPrograms(): string[] {
  const missing: string[] = [];
  if (process.platform === 'win32') missing.push('WSL');
  if (!(javaVersion() >= OLDEST_JAVA)) missing.push(`Java ${OLDEST_JAVA} or later`);
  if (!findProgram('mvn')) missing.push('Maven');
  if (!findProgram('redis-server')) missing.push('Redis');
  return missing;
}

/** Asks Java itself, because macOS has a `java` on the path even when none is installed. */
function javaVersion(): number {
  const { stderr } = spawnSync('java', ['-version'], { encoding: 'utf8' });
  return Number(/version "(\d+)/.exec(stderr ?? '')?.[1]);
}
