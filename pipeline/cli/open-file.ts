import { createReadStream, statSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { join, parse } from 'node:path';
import { Refusal } from '../../schemas/refusal.ts';
import { CHUNK_BYTES, type InputFile } from '../files/input-file.ts';
import type { FileOptions, PlaceOptions } from './file-options.ts';
import { type Progress, startProgress } from './progress.ts';

const SYSTEM_FAULTS: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder, not a file',
  EACCES: 'it may not be read by this user',
};

/** Gives `read` a file, or standard input for `-`. A refusal names the file. */
export async function withFile<Result>(
  path: string,
  { encoding, layer, projection }: FileOptions & PlaceOptions,
  read: (file: InputFile) => Promise<Result>,
): Promise<Result> {
  const progress = startProgress();
  try {
    // A pipe has a path too, but can be read only once.
    const onDisk = path !== '-' && statSync(path).isFile() ? { path, beside: besideOf(path) } : {};
    const isProjectionGiven = projection !== undefined;
    return await read({ bytes: bytesOf(path, progress), ...onDisk, encoding, layer, isProjectionGiven });
  } catch (error) {
    const cause =
      error instanceof Refusal ? error.message : SYSTEM_FAULTS[(error as NodeJS.ErrnoException).code ?? ''];
    if (!cause) throw error;
    throw new Refusal('invalid', `${path === '-' ? 'Standard input' : path}: ${cause}`);
  } finally {
    progress.finish();
  }
}

function besideOf(path: string): InputFile['beside'] {
  const { dir, name } = parse(path);
  return async (extension) => {
    const names = await readdir(dir || '.');
    const found = names.find(
      (other) => parse(other).name === name && other.toLowerCase().endsWith(`.${extension}`),
    );
    return found === undefined ? undefined : readFile(join(dir, found));
  };
}

async function* bytesOf(path: string, progress: Progress): AsyncGenerator<Buffer> {
  const sizeBytes = path === '-' ? 0 : statSync(path).size;
  let readBytes = 0;
  for await (const bytes of path === '-'
    ? process.stdin
    : createReadStream(path, { highWaterMark: CHUNK_BYTES })) {
    readBytes += bytes.length;
    progress.update(
      () => `Reading ${path}: ${megabytes(readBytes)}${sizeBytes ? ` of ${megabytes(sizeBytes)}` : ''} MB`,
    );
    yield bytes;
  }
}

function megabytes(bytes: number): number {
  return Math.round(bytes / 1e6);
}
