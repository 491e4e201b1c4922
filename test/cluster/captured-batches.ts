import { readFileSync } from 'node:fs';

const HEADER_BYTES = 61;

/**
 * Record batches as a broker stored them from the Java client 4.3.1 and from librdkafka 2.16.0.
 * Each holds `CAPTURED_RECORDS`, which are long enough to span several of a codec's blocks.
 */
export const CAPTURED_BATCHES = ['java', 'librdkafka'].flatMap((client) =>
  ['gzip', 'snappy', 'lz4', 'zstd'].map((codec, index) => {
    const bytes = readFileSync(new URL(`batches/${client}-${codec}.bin`, import.meta.url));
    return { client, codec, type: index + 1, bytes, packed: bytes.subarray(HEADER_BYTES) };
  }),
);

export const CAPTURED_RECORDS = Array.from({ length: 80 }, (_, index) => ({
  key: `bus-${index}`,
  text: `${index} ${'position '.repeat(200)}`,
}));
