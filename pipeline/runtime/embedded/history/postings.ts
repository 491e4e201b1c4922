const PAGE_POSTINGS = 1024;
/**
 * A posting says that a block holds a value. Its low 12 bits are the block's number, and its other 20 bits come from
 * the value. Two values may share those, which only costs the reading of one more block.
 */
const BLOCK_BITS = 12;
const RECENT_MASK = 2047;

/** Lists the blocks that hold each value of a column, in pages, so that finding one value takes one small read. */
export class PostingsWriter {
  /** Pairs of a value and a block. */
  readonly #found: Int32Array;
  #end = 0;
  readonly #recent = new Int32Array(RECENT_MASK + 1);

  constructor(rowCount: number) {
    this.#found = new Int32Array(2 * rowCount);
  }

  add(block: number, values: Float64Array): void {
    const found = this.#found;
    const recent = this.#recent.fill(-1);
    let end = this.#end;
    for (let row = 0; row < values.length; row++) {
      const value = values[row] | 0;
      if (recent[value & RECENT_MASK] === value) continue;
      recent[value & RECENT_MASK] = value;
      found[end++] = value;
      found[end++] = block;
    }
    this.#end = end;
  }

  finish(): Uint8Array[] {
    const found = this.#found;
    const end = this.#end;
    const pageCount = Math.ceil(end / 2 / PAGE_POSTINGS) | 0;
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
