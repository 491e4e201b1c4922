import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { Refusal } from '../../schemas/refusal.ts';
import type { Chunks } from './text-chunks.ts';

export const CHUNK_BYTES = 64 * 1024;

/** Real tracks unpack to 5 to 30 times their size, and a gzip bomb to 1,000 times. */
const GZIP_LIMITS = { ratio: 200, freeBytes: 1024 * 1024 };

const FAULTS: Record<string, string> = {
  Z_BUF_ERROR: 'its gzip data ends too early: the file was cut short',
  Z_DATA_ERROR: 'its gzip data is damaged',
  ERR_ENCODING_INVALID_ENCODED_DATA:
    'it is not UTF-8 text: save it as UTF-8, or name its encoding with --encoding',
  ERR_ENCODING_NOT_SUPPORTED: 'its encoding must be a name such as utf-16le or windows-1252',
};

/** The text of a file, gzipped or not. */
export async function* fileText(
  source: AsyncGenerator<Buffer>,
  encoding: string,
  maxBytes = Infinity,
): Chunks {
  try {
    const decoder = new TextDecoder(encoding, { fatal: true });
    let readBytes = 0;
    for await (const bytes of unpack(source)) {
      readBytes += bytes.length;
      if (readBytes > maxBytes) {
        throw new Refusal('too-large', `it unpacks to over ${maxBytes / 2 ** 20} MiB: use fenceline import`);
      }
      yield decoder.decode(bytes, { stream: true });
    }
    yield decoder.decode();
  } catch (error) {
    const fault = FAULTS[(error as NodeJS.ErrnoException).code ?? ''];
    throw fault ? new Refusal('invalid', fault) : error;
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
