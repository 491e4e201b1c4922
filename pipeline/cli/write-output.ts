import { pipeline } from 'node:stream/promises';

/** Writes to standard output no faster than it is read. False if the reader left early, as `head` does. */
export async function writeOutput(texts: Iterable<string>): Promise<boolean> {
  try {
    await pipeline(texts, process.stdout, { end: false });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EPIPE') return false;
    throw error;
  }
}

export function jsonLines(values: unknown[]): string {
  return values.map((value) => `${JSON.stringify(value)}\n`).join('');
}
