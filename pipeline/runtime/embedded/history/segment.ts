import { rowNumbers } from '../../../collections/row-numbers.ts';
import type { Box } from '../../../geo/box.ts';
import { type Block, BlockPacker } from './block.ts';
import { identityHash, isSameRow, type Layout } from './layouts.ts';
import { findPostings } from './postings.ts';
import { Row, type Rows, TIME, VEHICLE } from './rows.ts';
import type { Search } from './search.ts';
import type { HistoryStorage } from './storage.ts';

/** The earliest and latest time of some rows, and their latest end. */
export interface Span {
  fromMs: number;
  toMs: number;
  endMs: number;
}

export interface Bounds extends Span {
  box: Box;
}

/** All that stays in memory of a segment. */
export interface Summary extends Bounds {
  bucket: number;
  rowCount: number;
  byteCount: number;
  /** For each indexed column. */
  pageCounts: number[];
}

// A segment's parts are its directory, its blocks from 1, and then a run of pages for each indexed column.
export const PARTS_PER_SEGMENT = 2 ** 16;
export const PARTS_PER_RUN = 2 ** 12;
// The directory has a row for each block.
const FIRST_KEY = 0;
const LAST_KEY = 1;
const FROM = 2;
const TO = 3;
const END = 4;

/** Sealed rows from one day or hour, in the order of a curve and cut into blocks. segment-writer.ts makes them. */
export class Segment {
  readonly id: number;
  readonly summary: Summary;
  readonly #storage: HistoryStorage;
  readonly #layout: Layout;

  constructor(storage: HistoryStorage, layout: Layout, id: number, summary: Summary) {
    this.#storage = storage;
    this.#layout = layout;
    this.id = id;
    this.summary = summary;
  }

  search(search: Search): void {
    let listed: number[] | undefined;
    for (const { column, values } of search.filter.choices) {
      const holding = new Set(values.flatMap((value) => this.blocksWith(column, value)));
      listed = listed ? listed.filter((number) => holding.has(number)) : [...holding];
      if (listed.length === 0) return;
    }
    const directory = this.#part(0);
    listed ??= [...rowNumbers(directory.rowCount)];
    const ranges = listed.length > 1 ? this.#layout.curve(this.summary).ranges(search.filter) : undefined;
    const blocks = listed.flatMap((number) => {
      const firstKey = directory.value(number, FIRST_KEY);
      const lastKey = directory.value(number, LAST_KEY);
      if (ranges && !ranges.some(({ from, to }) => from <= lastKey && to >= firstKey)) return [];
      const [fromMs, toMs, endMs] = [FROM, TO, END].map((column) => directory.value(number, column));
      return [{ number, fromMs, toMs, endMs }];
    });
    for (const { number } of search.reachable(blocks, (span) => span)) {
      search.plan.blocksRead++;
      search.scan(this.block(number));
    }
  }

  holds(row: Row, hash: number): boolean {
    const timeMs = row.values[TIME];
    const directory = this.#part(0);
    // A visit's key takes in its end, which is no part of its identity.
    const listed =
      this.#layout.endColumn === TIME
        ? this.#blocksAt(directory, row)
        : this.blocksWith(VEHICLE, row.values[VEHICLE]);
    for (const number of listed) {
      if (timeMs < directory.value(number, FROM) || timeMs > directory.value(number, TO)) continue;
      const block = this.block(number);
      block.identityHashes ??= this.#hashAll(block);
      const hashes = block.identityHashes;
      for (let at = hashes.indexOf(hash); at >= 0; at = hashes.indexOf(hash, at + 1)) {
        if (isSameRow(this.#layout, row, block, at)) return true;
      }
    }
    return false;
  }

  blocksWith(column: number, value: number): number[] {
    const run = this.#layout.indexed.indexOf(column);
    const firstPage = this.id * PARTS_PER_SEGMENT + (run + 1) * PARTS_PER_RUN;
    return findPostings(value, this.summary.pageCounts[run], (page) =>
      this.#storage.readPart(firstPage + page),
    );
  }

  block(number: number): Block {
    return this.#part(number + 1);
  }

  *blocks(): Generator<Block> {
    const { rowCount } = this.#part(0);
    for (let number = 0; number < rowCount; number++) yield this.block(number);
  }

  /** Puts some of a block's rows in its place. The directory and postings still hold, if more loosely. */
  replaceBlock(number: number, rows: Rows): void {
    const bytes = new BlockPacker(this.#layout.scales).pack(rows);
    this.#storage.writePart(this.id * PARTS_PER_SEGMENT + number + 1, bytes);
  }

  setRowCount(rowCount: number): void {
    const summary = JSON.stringify({ ...this.summary, rowCount });
    this.#storage.run('UPDATE segments SET summary = ? WHERE id = ?', summary, this.id);
    this.#storage.afterCommit(() => Object.assign(this.summary, { rowCount }));
  }

  delete(): void {
    const first = this.id * PARTS_PER_SEGMENT;
    this.#storage.run('DELETE FROM parts WHERE id >= ? AND id < ?', first, first + PARTS_PER_SEGMENT);
    this.#storage.run('DELETE FROM segments WHERE id = ?', this.id);
  }

  #part(number: number): Block {
    return this.#storage.readBlock(this.id * PARTS_PER_SEGMENT + number);
  }

  /** The blocks whose keys take in the row's. */
  #blocksAt(directory: Block, row: Row): number[] {
    const key = this.#layout.curve(this.summary).keyOf(row.values, 0);
    let low = 0;
    let high = directory.rowCount;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (directory.value(middle, LAST_KEY) < key) low = middle + 1;
      else high = middle;
    }
    const numbers: number[] = [];
    while (low < directory.rowCount && directory.value(low, FIRST_KEY) <= key) numbers.push(low++);
    return numbers;
  }

  #hashAll(block: Block): Int32Array {
    const { values } = new Row(this.#layout.scales.length);
    const hashes = new Int32Array(block.rowCount);
    for (let number = 0; number < block.rowCount; number++) {
      for (const column of this.#layout.identity) values[column] = block.value(number, column);
      hashes[number] = identityHash(this.#layout, values);
    }
    return hashes;
  }
}
