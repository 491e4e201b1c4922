import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { KEY_SEPARATOR } from '../../../../schemas/keys.ts';
import { Dictionary } from '../../../collections/dictionary.ts';
import { rowNumbers } from '../../../collections/row-numbers.ts';
import { isUniform } from '../../../stream/blocks/uniform.ts';
import { type RowSource, Rows, TIME } from './rows.ts';

const HEADER_BYTES = 5;
/** A column starts with the bytes that each value takes, then its base and its scale. */
const COLUMN_HEADER_BYTES = 17;
const DOUBLE_BYTES = 8;

/** Marks a text that is stored as JSON, because it holds this mark, the separator or something that UTF-8 may lose. */
const ESCAPE = '\u001e';
const NEEDS_ESCAPE = new RegExp(`[${ESCAPE}${KEY_SEPARATOR}\\p{Surrogate}]`, 'u');
/** Starts a list of texts that is deflated. An escaped text has a quote in second place. */
const DEFLATED = `${ESCAPE}z`;
const MIN_DEFLATED_LENGTH = 256;

/** The names of the columns that some blocks were written with. The numbers come first, and then the texts. */
export interface WrittenColumns {
  format: number;
  numbers: string[];
  texts: string[];
  /** For each of these, a segment lists the blocks that hold each value. */
  indexed: string[];
  /** Columns that an earlier format kept inside another column. */
  derived?: Record<string, { from: string; convert(value: number): number }>;
}

/** The columns that a reader wants, and what each number reads as if it was not written. */
export interface WantedColumns {
  numbers: string[];
  unknowns: number[];
  texts: string[];
}

interface PackedColumn {
  view: DataView;
  start: number;
  /** The bytes that each value takes. With 0, every row has the value `base`. */
  size: number;
  base: number;
  scale: number;
}

/** Rows in the file's own form. A column's values are all of one size, so any value can be read without unpacking. */
export class StoredBlock implements RowSource {
  readonly rowCount: number;
  readonly bytes: Uint8Array;
  /** Filled in by the search for repeats. */
  identityHashes: Int32Array | undefined = undefined;
  #columns: PackedColumn[] = [];
  /** How many of the columns are numbers. Each of the others holds places in the block's list of texts. */
  #width: number;
  readonly #textsStart: number;
  #texts: string[] | undefined = undefined;

  /** Gives the columns as they were written. */
  constructor(bytes: Uint8Array, textWidth = 0) {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    this.bytes = bytes;
    this.rowCount = view.getUint32(0, true);
    this.#width = bytes[4] - textWidth;
    let at = HEADER_BYTES;
    for (let column = 0; column < bytes[4]; column++) {
      const size = bytes[at];
      const start = at + COLUMN_HEADER_BYTES;
      const base = view.getFloat64(at + 1, true);
      this.#columns.push({ view, start, size, base, scale: view.getFloat64(at + 9, true) });
      at = start + size * this.rowCount;
    }
    this.#textsStart = at;
  }

  /** Gives the wanted columns, whichever the block was written with. */
  static open(bytes: Uint8Array, written: WrittenColumns, wanted: WantedColumns): StoredBlock {
    const block = new StoredBlock(bytes);
    const names = [...written.numbers, ...written.texts];
    block.#columns = [...wanted.numbers, ...wanted.texts].map((name, place): PackedColumn => {
      const derived = written.derived?.[name];
      if (derived) return block.#convert(names.indexOf(derived.from), derived.convert);
      const base = wanted.unknowns[place] ?? Number.NaN;
      return block.#columns[names.indexOf(name)] ?? { ...block.#columns[TIME], size: 0, base };
    });
    block.#width = wanted.numbers.length;
    return block;
  }

  /** The bytes of a block with only the listed rows. It keeps the columns that it was written with. */
  static select(bytes: Uint8Array, written: WrittenColumns, numbers: Iterable<number>): Uint8Array {
    const block = new StoredBlock(bytes, written.texts.length);
    const scales = block.#columns.slice(0, block.#width).map(({ scale }) => scale);
    const rows = new Rows(block.#width, written.texts.length).copy(block, numbers);
    return new Uint8Array(new BlockPacker(scales, block.#isDeflated).pack(rows));
  }

  value(row: number, column: number): number {
    const { view, start, size, base, scale } = this.#columns[column];
    const at = start + row * size;
    let code: number;
    if (size === 3) code = view.getUint16(at, true) | (view.getUint8(at + 2) << 16);
    else if (size === 4) code = view.getUint32(at, true);
    else if (size === 2) code = view.getUint16(at, true);
    else if (size === 1) code = view.getUint8(at);
    else return size === 0 ? base : view.getFloat64(at, true);
    return code === 0 ? Number.NaN : (base + code) / scale;
  }

  text(row: number, column: number): string {
    this.#texts ??= (
      this.#isDeflated ? inflateRawSync(this.#textBytes.subarray(DEFLATED.length)) : this.#textBytes
    )
      .toString()
      .split(KEY_SEPARATOR);
    const text = this.#texts[this.value(row, this.#width + column)] ?? '';
    return text.startsWith(ESCAPE) ? JSON.parse(text.slice(1)) : text;
  }

  get #textBytes(): Buffer {
    const { buffer, byteOffset, byteLength } = this.bytes;
    return Buffer.from(buffer, byteOffset, byteLength).subarray(this.#textsStart);
  }

  get #isDeflated(): boolean {
    return this.#textBytes.toString('latin1', 0, DEFLATED.length) === DEFLATED;
  }

  #convert(column: number, convert: (value: number) => number): PackedColumn {
    const view = new DataView(new ArrayBuffer(this.rowCount * DOUBLE_BYTES));
    for (let row = 0; row < this.rowCount; row++)
      view.setFloat64(row * DOUBLE_BYTES, convert(this.value(row, column)), true);
    return { view, start: 0, size: DOUBLE_BYTES, base: 0, scale: 1 };
  }
}

/** Packs rows into blocks, losing nothing. It uses the same memory for each block, so save one before the next. */
export class BlockPacker {
  /** The last block's values. */
  columns: Float64Array[] = [];
  readonly #scales: readonly number[];
  readonly #deflatesTexts: boolean;
  #values = new Float64Array(0);
  #bytes = Buffer.alloc(0);

  constructor(scales: readonly number[], deflatesTexts = false) {
    this.#deflatesTexts = deflatesTexts;
    this.#scales = scales;
  }

  pack(rows: Rows, numbers: Uint32Array = rowNumbers(rows.rowCount)): Uint8Array {
    const text = this.#gather(rows, numbers)
      .map((own) => (NEEDS_ESCAPE.test(own) ? ESCAPE + JSON.stringify(own) : own))
      .join(KEY_SEPARATOR);
    const columnBytes = COLUMN_HEADER_BYTES + numbers.length * DOUBLE_BYTES;
    const mostBytes = HEADER_BYTES + this.columns.length * columnBytes + text.length * 3;
    if (this.#bytes.length < mostBytes) this.#bytes = Buffer.allocUnsafeSlow(Math.ceil(1.5 * mostBytes));
    const view = new DataView(this.#bytes.buffer);
    view.setUint32(0, numbers.length, true);
    view.setUint8(4, this.columns.length);
    let at = HEADER_BYTES;
    for (const [index, column] of this.columns.entries())
      at = packColumn(view, at, column, this.#scales[index] ?? 1);
    if (!this.#deflatesTexts || text.length < MIN_DEFLATED_LENGTH)
      return this.#bytes.subarray(0, at + this.#bytes.write(text, at));
    return Buffer.concat([
      this.#bytes.subarray(0, at),
      Buffer.from(DEFLATED),
      deflateRawSync(text, { level: 3 }),
    ]);
  }

  /** Turns the rows into columns, and returns their distinct texts. */
  #gather({ values, width, texts, textWidth }: Rows, numbers: Uint32Array): string[] {
    const count = numbers.length;
    const length = width + textWidth;
    if (this.#values.length < length * count) this.#values = new Float64Array(length * count);
    this.columns = Array.from({ length }, (_, index) =>
      this.#values.subarray(index * count, (index + 1) * count),
    );
    for (let index = 0; index < width; index++)
      gatherNumbers(this.columns[index], values, index, width, numbers);
    const dictionary = new Dictionary<string>();
    for (let index = 0; index < textWidth; index++)
      gatherTexts(this.columns[width + index], texts, index, textWidth, numbers, dictionary);
    return dictionary.values;
  }
}

/** The rows are scattered. In a loop as short as this, the processor can fetch many of them at once. */
function gatherNumbers(
  column: Float64Array,
  values: Float64Array,
  index: number,
  width: number,
  rows: Uint32Array,
): void {
  for (let place = 0; place < rows.length; place++) column[place] = values[rows[place] * width + index];
}

function gatherTexts(
  column: Float64Array,
  texts: string[],
  index: number,
  width: number,
  rows: Uint32Array,
  dictionary: Dictionary<string>,
): void {
  for (let place = 0; place < rows.length; place++)
    column[place] = dictionary.numberOf(texts[rows[place] * width + index]);
}

/**
 * Writes a column in the smallest form that gives every value back exactly: one value for all rows, whole offsets
 * from a base (0 stands for NaN), or doubles. Returns where it ends.
 */
function packColumn(view: DataView, at: number, column: Float64Array, scale: number): number {
  const count = column.length;
  const start = at + COLUMN_HEADER_BYTES;
  let size = 0;
  let base = column[0];
  if (!isUniform(column)) {
    let lowest = Infinity;
    let highest = -Infinity;
    for (let row = 0; row < count && size === 0; row++) {
      const value = column[row];
      const whole = Math.floor(value * scale + 0.5);
      if (whole < lowest) lowest = whole;
      if (whole > highest) highest = whole;
      if (whole / scale !== value && !Number.isNaN(value)) size = DOUBLE_BYTES;
    }
    base = lowest - 1;
    size ||=
      Number.isSafeInteger(base) && Number.isSafeInteger(highest) ? sizeOf(highest - base) : DOUBLE_BYTES;
  }
  view.setUint8(at, size);
  view.setFloat64(at + 1, base, true);
  view.setFloat64(at + 9, scale, true);
  if (size === DOUBLE_BYTES) {
    for (let row = 0; row < count; row++) view.setFloat64(start + row * DOUBLE_BYTES, column[row], true);
  } else if (size > 0) {
    // Each offset is written as 4 bytes, and what follows overwrites those that it does not need. NaN is written as 0.
    for (let row = 0; row < count; row++)
      view.setUint32(start + row * size, Math.floor(column[row] * scale + 0.5) - base, true);
  }
  return start + size * count;
}

function sizeOf(highestCode: number): number {
  if (highestCode < 2 ** 8) return 1;
  if (highestCode < 2 ** 16) return 2;
  if (highestCode < 2 ** 24) return 3;
  return highestCode < 2 ** 32 ? 4 : DOUBLE_BYTES;
}
