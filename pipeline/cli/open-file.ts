import { createReadStream, statSync } from 'node:fs';
import { Refusal } from '../../schemas/refusal.ts';
import { CHUNK_BYTES, fileText } from '../files/file-text.ts';
import type { Chunks } from '../files/text-chunks.ts';
import { type Progress, startProgress } from './progress.ts';

const SYSTEM_FAULTS: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder, not a file',
  EACCES: 'it may not be read by this user',
};

/** Gives `read` the text of a file, gzipped or not, or of standard input for `-`. A refusal names the file. */
export async function readTextFile<Result>(
  path: string,
  { encoding }: { encoding: string },
  read: (chunks: Chunks) => Promise<Result>,
): Promise<Result> {
  const progress = startProgress();
  try {
    return await read(fileText(bytesOf(path, progress), encoding));
  } catch (error) {
    const cause =
      error instanceof Refusal ? error.message : SYSTEM_FAULTS[(error as NodeJS.ErrnoException).code ?? ''];
    if (!cause) throw error;
    throw new Refusal('invalid', `${path === '-' ? 'Standard input' : path}: ${cause}`);
  } finally {
    progress.finish();
  }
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
