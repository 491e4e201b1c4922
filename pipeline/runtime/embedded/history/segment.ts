import { checkFormat } from '../../../../schemas/records/record.ts';
import { rowNumbers } from '../../../collections/row-numbers.ts';
import type { Box } from '../../../geo/box.ts';
import { FORMAT_1_SEGMENTS } from './format-1.ts';
import { findPostings } from './postings.ts';
import { LATITUDE, LONGITUDE, type TableRow, TIME, VEHICLE } from './rows.ts';
import type { Scan } from './scan.ts';
import type { HistoryStorage } from './storage.ts';
import { StoredBlock, type WrittenColumns } from './stored-block.ts';
import type { TableLayout } from './table-layout.ts';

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
  /** Absent in format 1. */
  columns?: WrittenColumns;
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

/** The saved rows of one day or hour, sorted along a curve and cut into blocks. segment-writer.ts writes them. */
export class Segment {
  readonly id: number;
  readonly summary: Summary;
  readonly #storage: HistoryStorage;
  readonly #layout: TableLayout;
  readonly #written: WrittenColumns;
  /** Blocks that have lost rows since the last save, by number. */
  #edited: Map<number, StoredBlock> | undefined;

  constructor(storage: HistoryStorage, layout: TableLayout, id: number, summary: Summary) {
    this.#storage = storage;
    this.#layout = layout;
    this.id = id;
    this.summary = summary;
    this.#written = summary.columns ?? FORMAT_1_SEGMENTS[layout.record.name];
    checkFormat(this.#written.format, 'The history');
  }

  /** Reads a block at each step. */
  *scan(scan: Scan): Generator<void> {
    if (!scan.reaches(this.summary)) return;
    scan.plan.segmentsRead++;
    let listed: number[] | undefined;
    for (const { column, values } of scan.filter.choices) {
      const holding = new Set(values.flatMap((value) => this.blocksWith(column, value)));
      listed = listed ? listed.filter((number) => holding.has(number)) : [...holding];
      if (listed.length === 0) return;
    }
    const directory = this.#directory();
    listed ??= [...rowNumbers(directory.rowCount)];
    const ranges = listed.length > 1 ? this.#layout.curve(this.summary).ranges(scan.filter) : undefined;
    const blocks = listed.flatMap((number) => {
      const firstKey = directory.value(number, FIRST_KEY);
      const lastKey = directory.value(number, LAST_KEY);
      if (ranges && !ranges.some(({ from, to }) => from <= lastKey && to >= firstKey)) return [];
      const [fromMs, toMs, endMs] = [FROM, TO, END].map((column) => directory.value(number, column));
      return [{ number, fromMs, toMs, endMs }];
    });
    for (const block of scan.inOrder(blocks, (span) => span)) {
      if (!scan.reaches(block)) continue;
      scan.plan.blocksRead++;
      scan.read(this.block(block.number));
      yield;
    }
  }

  /** Where the same record is, if it is here. `hash` is the row's identity hash. */
  find(row: TableRow, hash: number): { block: number; row: number } | undefined {
    const timeMs = row.values[TIME];
    const directory = this.#directory();
    const { end, identity } = this.#layout;
    // The curve's key finds the record only if the key is made from its identity alone.
    const hasSameKey = end === TIME && identity.includes(LATITUDE) && identity.includes(LONGITUDE);
    const listed = hasSameKey
      ? this.#blocksAt(directory, row)
      : this.blocksWith(VEHICLE, row.values[VEHICLE]);
    for (const number of listed) {
      if (timeMs < directory.value(number, FROM) || timeMs > directory.value(number, TO)) continue;
      const block = this.block(number);
      block.identityHashes ??= this.#hashAll(block);
      const hashes = block.identityHashes;
      for (let at = hashes.indexOf(hash); at >= 0; at = hashes.indexOf(hash, at + 1)) {
        if (this.#layout.isSameRecord(row, block, at)) return { block: number, row: at };
      }
    }
    return undefined;
  }

  /** The blocks that may hold the value. If the column had no index when the segment was written, that is all of them. */
  blocksWith(column: number, value: number): number[] {
    const run = this.#written.indexed.indexOf(this.#layout.numbers[column]);
    if (run < 0) return [...rowNumbers(this.#directory().rowCount)];
    const firstPage = this.id * PARTS_PER_SEGMENT + (run + 1) * PARTS_PER_RUN;
    return findPostings(value, this.summary.pageCounts[run], (page) =>
      this.#storage.readPart(firstPage + page),
    );
  }

  block(number: number): StoredBlock {
    return (
      this.#edited?.get(number) ?? this.#storage.readBlock(this.#partOf(number), (bytes) => this.#open(bytes))
    );
  }

  *blocks(): Generator<StoredBlock> {
    const { rowCount } = this.#directory();
    for (let number = 0; number < rowCount; number++) yield this.block(number);
  }

  /** Keeps only the listed rows of a block. The directory and postings stay, since they may name too many blocks. */
  keepRows(number: number, kept: Uint32Array): void {
    const { bytes, rowCount } = this.block(number);
    this.#edited ??= new Map();
    this.#edited.set(number, this.#open(StoredBlock.select(bytes, this.#written, kept)));
    this.summary.rowCount -= rowCount - kept.length;
  }

  /** Saves what `keepRows` did, within the caller's transaction. */
  save(): void {
    if (!this.#edited) return;
    for (const [number, { bytes }] of this.#edited) this.#storage.writePart(this.#partOf(number), bytes);
    this.#storage.run('UPDATE segments SET summary = ? WHERE id = ?', JSON.stringify(this.summary), this.id);
    this.#storage.afterCommit(() => {
      this.#edited = undefined;
    });
  }

  delete(): void {
    const first = this.id * PARTS_PER_SEGMENT;
    this.#storage.run('DELETE FROM parts WHERE id >= ? AND id < ?', first, first + PARTS_PER_SEGMENT);
    this.#storage.run('DELETE FROM segments WHERE id = ?', this.id);
  }

  #directory(): StoredBlock {
    return this.#storage.readBlock(this.id * PARTS_PER_SEGMENT, (bytes) => new StoredBlock(bytes));
  }

  #partOf(block: number): number {
    return this.id * PARTS_PER_SEGMENT + 1 + block;
  }

  #open(bytes: Uint8Array): StoredBlock {
    return StoredBlock.open(bytes, this.#written, this.#layout);
  }

  /** The blocks whose range of keys holds the row's key. */
  #blocksAt(directory: StoredBlock, row: TableRow): number[] {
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

  #hashAll(block: StoredBlock): Int32Array {
    const values = new Float64Array(this.#layout.numbers.length);
    const hashes = new Int32Array(block.rowCount);
    for (let number = 0; number < block.rowCount; number++) {
      for (const column of this.#layout.identity) values[column] = block.value(number, column);
      hashes[number] = this.#layout.identityHash(values);
    }
    return hashes;
  }
}
