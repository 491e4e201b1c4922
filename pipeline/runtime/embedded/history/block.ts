import { KEY_SEPARATOR } from '../../../../schemas/scalars.ts';
import { Dictionary } from '../../../collections/dictionary.ts';
import { rowNumbers } from '../../../collections/row-numbers.ts';
import { isUniform } from '../../../stream/blocks/uniform.ts';
import type { RowSource, Rows } from './rows.ts';

const HEADER_BYTES = 5;
/** A column starts with the bytes that each value takes, then its base and its scale. */
const COLUMN_HEADER_BYTES = 17;
const DOUBLE_BYTES = 8;

/** Stored rows, read where they lie: a column's values are all of one size, so nothing needs unpacking. */
export class Block implements RowSource {
  readonly rowCount: number;
  readonly bytes: Uint8Array;
  /** Filled in by the search for repeats. */
  identityHashes: Int32Array | undefined = undefined;
  readonly #view: DataView;
  readonly #columns: { start: number; size: number; base: number; scale: number }[] = [];
  readonly #textsStart: number;
  #texts: string[] | undefined = undefined;

  constructor(bytes: Uint8Array) {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    this.bytes = bytes;
    this.#view = view;
    this.rowCount = view.getUint32(0, true);
    let at = HEADER_BYTES;
    for (let column = 0; column < bytes[4]; column++) {
      const size = bytes[at];
      const start = at + COLUMN_HEADER_BYTES;
      this.#columns.push({
        start,
        size,
        base: view.getFloat64(at + 1, true),
        scale: view.getFloat64(at + 9, true),
      });
      at = start + size * this.rowCount;
    }
    this.#textsStart = at;
  }

  value(row: number, column: number): number {
    const { start, size, base, scale } = this.#columns[column];
    let code: number;
    if (size === 4) code = this.#view.getUint32(start + row * 4, true);
    else if (size === 2) code = this.#view.getUint16(start + row * 2, true);
    else if (size === 1) code = this.#view.getUint8(start + row);
    else return size === 0 ? base : this.#view.getFloat64(start + row * DOUBLE_BYTES, true);
    return code === 0 ? Number.NaN : (base + code) / scale;
  }

  text(row: number): string {
    const { buffer, byteOffset, byteLength } = this.bytes;
    this.#texts ??= Buffer.from(buffer, byteOffset, byteLength)
      .toString('utf8', this.#textsStart)
      .split(KEY_SEPARATOR);
    return this.#texts[this.value(row, this.#columns.length - 1)];
  }
}

/** Packs rows into blocks, losing nothing. What it hands out is good only until it packs the next block. */
export class BlockPacker {
  /** The last block's values. */
  columns: Float64Array[] = [];
  readonly #scales: readonly number[];
  #values = new Float64Array(0);
  #bytes = Buffer.alloc(0);

  constructor(scales: readonly number[]) {
    // The last column numbers the texts.
    this.#scales = [...scales, 1];
  }

  pack(rows: Rows, numbers: Uint32Array = rowNumbers(rows.rowCount)): Uint8Array {
    // The texts are JSON, and so never hold the separator.
    const text = this.#gather(rows, numbers).join(KEY_SEPARATOR);
    const columnBytes = COLUMN_HEADER_BYTES + numbers.length * DOUBLE_BYTES;
    const mostBytes = HEADER_BYTES + this.columns.length * columnBytes + text.length * 3;
    if (this.#bytes.length < mostBytes) this.#bytes = Buffer.allocUnsafeSlow(Math.ceil(1.5 * mostBytes));
    const view = new DataView(this.#bytes.buffer);
    view.setUint32(0, numbers.length, true);
    view.setUint8(4, this.columns.length);
    let at = HEADER_BYTES;
    for (const [index, column] of this.columns.entries())
      at = packColumn(view, at, column, this.#scales[index]);
    return this.#bytes.subarray(0, at + this.#bytes.write(text, at));
  }

  /** Turns the rows into columns, and returns their distinct texts. */
  #gather({ values, width, texts }: Rows, numbers: Uint32Array): string[] {
    const count = numbers.length;
    if (this.#values.length < (width + 1) * count) this.#values = new Float64Array((width + 1) * count);
    this.columns = this.#scales.map((_, index) => this.#values.subarray(index * count, (index + 1) * count));
    // A column at a time: in so short a loop, the processor waits for many scattered rows at once.
    for (let index = 0; index < width; index++) {
      const column = this.columns[index];
      for (let place = 0; place < count; place++) column[place] = values[numbers[place] * width + index];
    }
    const dictionary = new Dictionary<string>();
    const textNumbers = this.columns[width];
    for (let place = 0; place < count; place++)
      textNumbers[place] = dictionary.numberOf(texts[numbers[place]]);
    return dictionary.values;
  }
}

/** Writes one value for all rows, small whole codes (0 for NaN) where they give each value back, or doubles. */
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
  for (let row = 0; row < count && size > 0; row++) {
    // The integer setters write NaN as 0.
    const code = Math.floor(column[row] * scale + 0.5) - base;
    if (size === 4) view.setUint32(start + row * 4, code, true);
    else if (size === 2) view.setUint16(start + row * 2, code, true);
    else if (size === 1) view.setUint8(start + row, code);
    else view.setFloat64(start + row * DOUBLE_BYTES, column[row], true);
  }
  return start + size * count;
}

function sizeOf(highestCode: number): number {
  if (highestCode < 2 ** 8) return 1;
  if (highestCode < 2 ** 16) return 2;
  return highestCode < 2 ** 32 ? 4 : DOUBLE_BYTES;
}
