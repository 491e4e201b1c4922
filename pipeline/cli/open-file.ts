import { createReadStream, statSync } from 'node:fs';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { Refusal } from '../../schemas/refusal.ts';
import type { Chunks } from '../formats/files/text-chunks.ts';
import { type Progress, startProgress } from './progress.ts';

const CHUNK_BYTES = 64 * 1024;

/** Real tracks unpack to 5 to 30 times their size, and a gzip bomb to 1,000 times. */
const GZIP_LIMITS = { ratio: 200, freeBytes: 1024 * 1024 };

const SYSTEM_FAULTS: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder, not a file',
  EACCES: 'it may not be read by this user',
  Z_BUF_ERROR: 'its gzip data ends too early: the file was cut short',
  Z_DATA_ERROR: 'its gzip data is damaged',
  ERR_ENCODING_INVALID_ENCODED_DATA:
    'it is not UTF-8 text: save it as UTF-8, or name its encoding with --encoding',
};

/** Gives `read` the text of a file, gzipped or not, or of standard input for `-`. A refusal names the file. */
export async function readTextFile<Result>(
  path: string,
  { encoding }: { encoding: string },
  read: (chunks: Chunks) => Promise<Result>,
): Promise<Result> {
  const progress = startProgress();
  try {
    return await read(decode(unpack(bytesOf(path, progress)), encoding));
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

async function* unpack(source: AsyncGenerator<Buffer>): AsyncIterable<Buffer> {
  const first = await source.next();
  if (first.done) return;
  const signature = first.value.toString('latin1', 0, 4);
  if (signature === 'PK\x03\x04') {
    throw new Refusal('invalid', 'it is a ZIP archive: unzip a KMZ file first, and save a workbook as CSV');
  }
  async function* all(): AsyncIterable<Buffer> {
    yield first.value;
    yield* source;
  }
  if (!signature.startsWith('\x1f\x8b')) return yield* all();
  // An error at either end reaches the loop below, so the callback has nothing to do.
  const unpacked = pipeline(
    Readable.from(all(), { highWaterMark: 1 }),
    createGunzip({ chunkSize: CHUNK_BYTES }),
    () => {},
  );
  let unpackedBytes = 0;
  for await (const bytes of unpacked) {
    unpackedBytes += bytes.length;
    if (unpackedBytes > GZIP_LIMITS.freeBytes + unpacked.bytesWritten * GZIP_LIMITS.ratio) {
      const message = `it unpacks to over ${GZIP_LIMITS.ratio} times its size: if it is real data, gunzip it first`;
      throw new Refusal('too-large', message);
    }
    yield bytes;
  }
}

async function* decode(source: AsyncIterable<Buffer>, encoding: string): Chunks {
  const decoder = new TextDecoder(encoding, { fatal: true });
  for await (const bytes of source) yield decoder.decode(bytes, { stream: true });
  yield decoder.decode();
}

function megabytes(bytes: number): number {
  return Math.round(bytes / 1e6);
}
