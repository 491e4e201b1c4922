import { createRequire } from 'node:module';
import { gunzipSync } from 'node:zlib';
import { Decompress as ZstdStream } from 'fzstd';
import { uncompressSync as unpackLz4Block } from 'lz4-napi';
import { LIMITS } from '../../../../schemas/limits.ts';
import { kafkajs } from './kafkajs-patches.ts';

const snappy: { uncompress(bytes: Buffer, limitBytes: number): Uint8Array } = createRequire(import.meta.url)(
  'snappyjs',
);

const SNAPPY_JAVA_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const SNAPPY_JAVA_HEADER_BYTES = 16;
const LZ4_MAGIC = 0x184d2204;

type Codec = (packed: Buffer, limitBytes: number, emit: (piece: Uint8Array) => void) => void;

/** By the number that a batch's attributes give. */
const CODECS: Record<number, Codec> = {
  1: (packed, limitBytes, emit) => emit(gunzipSync(packed, { maxOutputLength: limitBytes })),
  2: unpackSnappy,
  3: unpackLz4,
  4: (packed, _, emit) => new ZstdStream(emit).push(packed, true),
};

/** Gives kafkajs the codecs that it lacks, and a gzip that keeps to the limit. We only ever unpack with them. */
export function registerCodecs(): void {
  const { CompressionCodecs, CompressionTypes } = kafkajs;
  const { GZIP, Snappy, LZ4, ZSTD } = CompressionTypes;
  for (const type of [GZIP, Snappy, LZ4, ZSTD] as const) {
    const codec = {
      ...(type === GZIP && CompressionCodecs[type]()),
      decompress: (packed: Buffer): Buffer => decompress(type, packed, LIMITS.unpackedKafkaBatchBytes),
    };
    CompressionCodecs[type] = () => codec;
  }
}

/** Unpacks a batch's records piece by piece, so that a small batch cannot fill the memory. */
export function decompress(codecNumber: number, packed: Buffer, limitBytes: number): Buffer {
  const pieces: Uint8Array[] = [];
  let totalBytes = 0;
  CODECS[codecNumber](packed, limitBytes, (piece) => {
    totalBytes += piece.length;
    if (totalBytes > limitBytes) throw new Error(`it unpacks to more than ${limitBytes} bytes`);
    pieces.push(piece);
  });
  return Buffer.concat(pieces, totalBytes);
}

/** librdkafka writes one bare block; the Java client writes a header, then blocks with their lengths. */
function unpackSnappy(packed: Buffer, limitBytes: number, emit: (piece: Uint8Array) => void): void {
  if (!packed.subarray(0, SNAPPY_JAVA_MAGIC.length).equals(SNAPPY_JAVA_MAGIC)) {
    emit(snappy.uncompress(packed, limitBytes));
    return;
  }
  for (let at = SNAPPY_JAVA_HEADER_BYTES; at < packed.length; ) {
    const end = at + 4 + packed.readUInt32BE(at);
    emit(snappy.uncompress(packed.subarray(at + 4, end), limitBytes));
    at = end;
  }
}

/** An LZ4 frame, whose blocks Kafka requires to be independent. The library's frame reader takes no limit. */
function unpackLz4(packed: Buffer, _: number, emit: (piece: Uint8Array) => void): void {
  if (packed.readUInt32LE(0) !== LZ4_MAGIC) throw new Error('it holds no LZ4 frame');
  const contentSizeBytes = packed[4] & 0x08 ? 8 : 0;
  const blockChecksumBytes = packed[4] & 0x10 ? 4 : 0;
  const maxBlockBytes = 1 << (8 + 2 * ((packed[5] >> 4) & 7));
  for (let at = 7 + contentSizeBytes; packed.readUInt32LE(at) !== 0; ) {
    const isStored = packed.readInt32LE(at) < 0;
    const end = at + 4 + (packed.readUInt32LE(at) & 0x7fffffff);
    if (isStored) emit(packed.subarray(at + 4, end));
    else {
      // The library wants a block to start with the room that it needs.
      const block = Buffer.from(packed.subarray(at, end));
      block.writeUInt32LE(maxBlockBytes);
      emit(unpackLz4Block(block));
    }
    at = end + blockChecksumBytes;
  }
}
