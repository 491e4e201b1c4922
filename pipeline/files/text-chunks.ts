import { Refusal } from '../../schemas/refusal.ts';
import { FILE_LIMITS } from './batch.ts';

export type Chunks = AsyncIterable<string>;

export interface Peeked {
  head: string;
  /** Whether the head is all there is. */
  isWhole: boolean;
  /** The text from its start, head included. */
  chunks: Chunks;
}

/** Looks at the first `length` characters or more, without using them up. */
export async function peek(source: Chunks, length: number): Promise<Peeked> {
  const { taken, isWhole, parts } = await peekParts(source, length);
  return { head: taken.join(''), isWhole, chunks: parts };
}

/** The same for bytes or text. `taken` is emptied once `parts` is read. */
export async function peekParts<Part extends { length: number }>(
  source: AsyncIterable<Part>,
  length: number,
): Promise<{ taken: Part[]; isWhole: boolean; parts: AsyncIterable<Part> }> {
  const iterator = source[Symbol.asyncIterator]();
  const taken: Part[] = [];
  let isWhole = false;
  for (let total = 0; total < length && !isWhole; ) {
    const next = await iterator.next();
    if (next.done) isWhole = true;
    else total += taken[taken.push(next.value) - 1].length;
  }
  async function* again(): AsyncIterable<Part> {
    try {
      yield* taken.splice(0);
      yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      await iterator.return?.();
    }
  }
  return { taken, isWhole, parts: again() };
}

/** The same text with every kind of line end as `\n`, in chunks that each end a line. */
export async function* wholeLines(source: Chunks): Chunks {
  let rest = '';
  let endedInReturn = false;
  for await (const raw of source) {
    if (raw === '') continue;
    const unsplit = endedInReturn && raw[0] === '\n' ? raw.slice(1) : raw;
    endedInReturn = raw.endsWith('\r');
    const chunk = unsplit.includes('\r') ? unsplit.replace(/\r\n?/g, '\n') : unsplit;
    const end = chunk.lastIndexOf('\n') + 1;
    if (end > 0) yield rest + chunk.slice(0, end);
    rest = end > 0 ? chunk.slice(end) : rest + chunk;
    checkRecordLength(rest.length, 'a line');
  }
  if (rest !== '') yield `${rest}\n`;
}

export function checkRecordLength(length: number, record: string): void {
  if (length <= FILE_LIMITS.recordLength) return;
  throw new Refusal('too-large', `${record} is longer than ${FILE_LIMITS.recordLength / 2 ** 20} MiB`);
}
