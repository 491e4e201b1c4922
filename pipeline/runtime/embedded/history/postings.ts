import type { Rows } from './rows.ts';

const PAGE_POSTINGS = 1024;
/** A posting is 32 bits: a block's number, under as much of a value as fits. A false match only costs a read. */
const BLOCK_BITS = 12;
const RECENT_MASK = 4095;

/** Lists the blocks that hold each value of a column, in pages, so that finding one value takes one small read. */
export function packPostings(rows: Rows, blocks: readonly Uint32Array[], column: number): Uint8Array[] {
  const { values, width } = rows;
  const rowCount = blocks.reduce((sum, numbers) => sum + numbers.length, 0);
  const found = new Int32Array(2 * rowCount);
  const recentValues = new Int32Array(RECENT_MASK + 1);
  const recentBlocks = new Int32Array(RECENT_MASK + 1).fill(-1);
  let end = 0;
  for (const [block, numbers] of blocks.entries()) {
    for (let place = 0; place < numbers.length; place++) {
      const value = values[numbers[place] * width + column] | 0;
      const slot = value & RECENT_MASK;
      if (recentBlocks[slot] === block && recentValues[slot] === value) continue;
      recentBlocks[slot] = block;
      recentValues[slot] = value;
      found[end++] = value;
      found[end++] = block;
    }
  }

  const pageCount = Math.ceil(end / 2 / PAGE_POSTINGS);
  const ends = new Int32Array(pageCount + 1);
  for (let at = 0; at < end; at += 2) ends[(found[at] % pageCount) + 1] += 4;
  for (let page = 1; page < pageCount; page++) ends[page] += ends[page - 1];
  const view = new DataView(new ArrayBuffer(2 * end));
  for (let at = 0; at < end; at += 2) {
    const page = found[at] % pageCount;
    view.setInt32(ends[page], markOf(found[at], pageCount) | found[at + 1], true);
    ends[page] += 4;
  }
  return Array.from({ length: pageCount }, (_, page) => {
    const start = page === 0 ? 0 : ends[page - 1];
    return new Uint8Array(view.buffer, start, ends[page] - start);
  });
}

/** The blocks that may hold a value, some perhaps twice. */
export function findPostings(
  value: number,
  pageCount: number,
  readPage: (page: number) => Uint8Array | undefined,
): number[] {
  const page = readPage(value % pageCount);
  if (!page) return [];
  const view = new DataView(page.buffer, page.byteOffset, page.byteLength);
  const mark = markOf(value, pageCount);
  const blocks: number[] = [];
  for (let at = 0; at < page.length; at += 4) {
    const difference = view.getInt32(at, true) ^ mark;
    if (difference >>> BLOCK_BITS === 0) blocks.push(difference);
  }
  return blocks;
}

function markOf(value: number, pageCount: number): number {
  return (value / pageCount) << BLOCK_BITS;
}
