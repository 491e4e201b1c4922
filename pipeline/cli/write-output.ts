import { pipeline } from 'node:stream/promises';

/** Writes to standard output no faster than it is read. The reader may leave early, as `head` does. */
export async function writeOutput(texts: Iterable<string> | AsyncIterable<Uint8Array>): Promise<void> {
  try {
    await pipeline(texts, process.stdout, { end: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EPIPE') throw error;
  }
}

export function jsonLines(values: unknown[]): string {
  return values.map((value) => `${JSON.stringify(value)}\n`).join('');
}
