import { pack, unpack } from './blocks/packing.ts';

/** Keys and their values, in two flat arrays: a worker saves thousands of these with each batch. */
export interface Entries {
  keys: string[];
  /** Where each key's value ends in `bytes`; it starts where the one before ends. An empty value deletes. */
  ends: number[];
  bytes: Uint8Array;
}

const FIRST_CAPACITY_BYTES = 512;

export class EntriesWriter {
  readonly #keys: string[] = [];
  readonly #ends: number[] = [];
  #bytes: Buffer;
  #view: DataView;
  #length = 0;

  constructor(expectedBytes = FIRST_CAPACITY_BYTES) {
    this.#bytes = Buffer.allocUnsafeSlow(expectedBytes);
    this.#view = new DataView(this.#bytes.buffer);
  }

  /** Adds to the value that the next `end` closes. */
  number(value: number): void {
    if (this.#length + 8 > this.#bytes.length) this.#grow(8);
    this.#view.setFloat64(this.#length, value, true);
    this.#length += 8;
  }

  /** A whole number below 2 ** 32. */
  count(value: number): void {
    if (this.#length + 4 > this.#bytes.length) this.#grow(4);
    this.#view.setUint32(this.#length, value, true);
    this.#length += 4;
  }

  /** Text with its length before it, so that more can follow. */
  sizedText(value: string): void {
    this.count(0);
    if (value === '') return;
    const start = this.#length;
    this.text(value);
    this.#view.setUint32(start - 4, this.#length - start, true);
  }

  text(value: string): void {
    this.#grow(value.length * 3);
    this.#length += this.#bytes.write(value, this.#length);
  }

  bytes(value: Uint8Array): void {
    this.#grow(value.length);
    this.#bytes.set(value, this.#length);
    this.#length += value.length;
  }

  /** Gives the key all that was added since the last `end`. With nothing added, it deletes the key. */
  end(key: string): void {
    this.#keys.push(key);
    this.#ends.push(this.#length);
  }

  finish(): Entries {
    return { keys: this.#keys, ends: this.#ends, bytes: this.#bytes.subarray(0, this.#length) };
  }

  #grow(neededBytes: number): void {
    if (this.#length + neededBytes <= this.#bytes.length) return;
    const larger = Buffer.allocUnsafeSlow(2 * (this.#length + neededBytes));
    this.#bytes.copy(larger, 0, 0, this.#length);
    this.#bytes = larger;
    this.#view = new DataView(larger.buffer);
  }
}

/** Reads back what an `EntriesWriter` was given, in the same order. */
export class EntriesReader {
  /** Where the next read starts. */
  at = 0;
  readonly #bytes: Buffer;
  readonly #view: DataView;

  constructor(bytes: Uint8Array) {
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
    this.#bytes = Buffer.isBuffer(bytes)
      ? bytes
      : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  }

  number(): number {
    this.at += 8;
    return this.#view.getFloat64(this.at - 8, true);
  }

  count(): number {
    this.at += 4;
    return this.#view.getUint32(this.at - 4, true);
  }

  sizedText(): string {
    const length = this.count();
    this.at += length;
    return length === 0 ? '' : this.#bytes.toString('utf8', this.at - length, this.at);
  }
}

export function startAt(ends: Entries['ends'], index: number): number {
  return index === 0 ? 0 : ends[index - 1];
}

export function valueAt({ ends, bytes }: Entries, index: number): Buffer {
  const start = startAt(ends, index);
  return Buffer.from(bytes.buffer, bytes.byteOffset + start, ends[index] - start);
}

/** The keys and the values stay apart, so that the keys can be read alone. */
export function packEntryKeys({ keys, ends }: Entries): Uint8Array {
  return pack('entries', keys, keys.length, [ends]);
}

export function unpackEntries(packedKeys: Uint8Array, bytes: Uint8Array): Entries {
  const { header, columns } = unpack<string[]>(packedKeys);
  return { keys: header, ends: Array.from(columns[0]), bytes };
}
