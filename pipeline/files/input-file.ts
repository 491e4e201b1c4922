import { pipeline, Readable } from 'node:stream';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { createGunzip } from 'node:zlib';
import { Refusal } from '../../schemas/refusal.ts';
import { show } from '../text/values.ts';
import { FILE_LIMITS } from './batch.ts';
import type { Chunks } from './text-chunks.ts';

export const CHUNK_BYTES = 64 * 1024;
export const NOT_UTF_8 = 'it is not UTF-8 text: save it as UTF-8, or name its encoding with --encoding';

const MAX_LAYERS_SHOWN = 15;
const FAULTS: Record<string, string> = {
  Z_BUF_ERROR: 'its gzip data ends too early: the file was cut short',
  Z_DATA_ERROR: 'its gzip data is damaged',
  ERR_ENCODING_INVALID_ENCODED_DATA: NOT_UTF_8,
  ERR_ENCODING_NOT_SUPPORTED: 'its encoding must be a name such as utf-16le or windows-1252',
};

/** A file's bytes, which can be read once, and what its user says of them. */
export interface InputFile {
  bytes: AsyncIterable<Buffer>;
  /** Set if the same bytes lie on disk, where a reader may jump about in them. */
  path?: string;
  /** The file that has the same name and this extension, as a Shapefile's `.dbf` has. */
  beside?(extension: string): Promise<Buffer | undefined>;
  isInArchive?: boolean;
  /** The most that it may unpack to. */
  maxBytes?: number;
  encoding?: string;
  /** Which sheet, layer or member of an archive to read. */
  layer?: string;
  /** The user's own projection overrules one that the file states. */
  isProjectionGiven?: boolean;
}

/** A file that is in memory. It is read in parts, with a turn for a server's other requests after each. */
export function fileOf(content: Buffer | string, partBytes = CHUNK_BYTES): InputFile {
  const whole = typeof content === 'string' ? Buffer.from(content) : content;
  async function* parts(): AsyncIterable<Buffer> {
    for (let start = 0; start < whole.length; start += partBytes) {
      yield whole.subarray(start, start + partBytes);
      await yieldToOthers();
    }
  }
  return { bytes: parts() };
}

export async function* textOf(file: InputFile): Chunks {
  const count = unpackedCounter(file);
  try {
    const decoder = new TextDecoder(file.encoding, { fatal: true });
    for await (const bytes of file.bytes) {
      count(bytes.length);
      yield decoder.decode(bytes, { stream: true });
    }
    yield decoder.decode();
  } catch (error) {
    throw inPlainWords(error);
  }
}

/** For a format that cannot be read from start to end. */
export async function wholeBytes(file: InputFile): Promise<Buffer> {
  const count = unpackedCounter({ maxBytes: file.maxBytes ?? FILE_LIMITS.wholeBytes });
  const parts: Buffer[] = [];
  for await (const bytes of file.bytes) {
    count(bytes.length);
    parts.push(bytes);
  }
  return Buffer.concat(parts);
}

/** Adds up what a file unpacks to, and refuses it past its limit. */
export function unpackedCounter({
  maxBytes = Infinity,
}: Pick<InputFile, 'maxBytes'>): (bytes: number) => void {
  const mend = maxBytes < FILE_LIMITS.wholeBytes ? 'use fenceline import' : 'split it';
  let total = 0;
  return (bytes) => {
    total += bytes;
    if (total > maxBytes)
      throw new Refusal('too-large', `it unpacks to over ${maxBytes / 2 ** 20} MiB: ${mend}`);
  };
}

export async function* gunzipped(packed: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  // An error at either end reaches the loop below, so the callback has nothing to do.
  const unpacked = pipeline(
    Readable.from(packed, { highWaterMark: 1 }),
    createGunzip({ chunkSize: CHUNK_BYTES }),
    () => {},
  );
  const { packingRatio, gzipFreeBytes } = FILE_LIMITS;
  let unpackedBytes = 0;
  try {
    for await (const bytes of unpacked) {
      unpackedBytes += bytes.length;
      if (unpackedBytes > gzipFreeBytes + unpacked.bytesWritten * packingRatio) {
        const message = `it unpacks to over ${packingRatio} times its size: if it is real data, gunzip it first`;
        throw new Refusal('too-large', message);
      }
      yield bytes;
    }
  } catch (error) {
    throw inPlainWords(error);
  }
}

/** Which of a file's sheets, layers or members to read. Taking the first of several would lose the rest in silence. */
export function chooseLayer(names: string[], wanted: string | undefined, noun: string): string {
  const isWanted = (name: string): boolean =>
    [name, name.replace(/^.*\/|\.\w+$/g, '')].some((form) => form.toLowerCase() === wanted?.toLowerCase());
  const chosen = wanted ? names.filter(isWanted) : names;
  if (chosen.length === 1) return chosen[0];
  if (names.length === 0) throw new Refusal('invalid', `it has no ${noun}`);
  const fault = chosen.length > 1 ? `${chosen.length} ${noun}s` : `no ${noun} named ${show(wanted)}`;
  const more = names.length > MAX_LAYERS_SHOWN ? ', …' : '';
  const listed = names.slice(0, MAX_LAYERS_SHOWN).map(show).join(', ');
  throw new Refusal('invalid', `it has ${fault}: choose with --layer among ${listed}${more}`);
}

function inPlainWords(error: unknown): unknown {
  const fault = FAULTS[(error as NodeJS.ErrnoException).code ?? ''];
  return fault ? new Refusal('invalid', fault) : error;
}
