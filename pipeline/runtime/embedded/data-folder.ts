import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { FORMAT_VERSION } from '../../../schemas/format.ts';
import { Refusal } from '../../../schemas/refusal.ts';

export interface DataFiles {
  format: string;
  log: string;
  history: string;
}

export function dataFiles(directory: string): DataFiles {
  return {
    format: join(directory, 'format-version'),
    log: join(directory, 'log.sqlite'),
    history: join(directory, 'history.sqlite'),
  };
}

/** Takes the folder for this process alone, until the returned function is called or the process ends. */
export function lockDataFolder(directory: string): () => void {
  checkFormat(directory);
  // It holds positions and webhook secrets, which other users of the machine have no business reading.
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  // SQLite's lock is the operating system's, so it cannot go stale as a file with a process id can.
  const lock = new DatabaseSync(join(directory, 'lock'));
  try {
    lock.exec('PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE');
  } catch (error) {
    lock.close();
    if (!/locked/.test((error as Error).message)) throw error;
    throw new Refusal(
      'conflict',
      `Another Fenceline is using ${directory}. Stop it, or name another folder with --data.`,
    );
  }
  const { format } = dataFiles(directory);
  // Raised before anything else is written, so that an earlier release never opens a folder that is half upgraded.
  if (readVersion(format) !== String(FORMAT_VERSION)) {
    writeFileSync(`${format}.new`, `${FORMAT_VERSION}\n`, { flush: true });
    renameSync(`${format}.new`, format);
  }
  return (): void => lock.close();
}

export function checkFormat(directory: string): void {
  const version = readVersion(dataFiles(directory).format);
  if (!version || Number(version) <= FORMAT_VERSION) return;
  throw new Refusal(
    'conflict',
    `${directory} is in storage format ${version}, and this Fenceline reads formats up to ${FORMAT_VERSION}. ` +
      'Upgrade Fenceline. Nothing in the folder was changed.',
  );
}

function readVersion(file: string): string {
  return existsSync(file) ? readFileSync(file, 'utf8').trim() : '';
}
