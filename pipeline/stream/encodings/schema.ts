/** Reads one record's bytes as plain JSON values. It throws if they do not fit the schema. */
export type Decode = (bytes: Buffer, budget: Budget) => unknown;

export interface SchemaText {
  text: string;
  /** The schemas that it refers to, by the names that it uses. Each comes after those that it needs itself. */
  references: ReadonlyMap<string, string>;
}

const MAX_RECORD_BYTES = 4 * 1024 * 1024;
const MAX_VALUES = 1_000_000;
const VALUES_PER_BYTE = 100;
const FREE_VALUES = 10_000;

/** Keeps the work on a record in proportion to its size. A few bytes can claim billions of values that take none. */
export class Budget {
  #valuesLeft: number;

  constructor(recordBytes: number) {
    if (recordBytes > MAX_RECORD_BYTES) throw new Error(`it is over ${MAX_RECORD_BYTES / 2 ** 20} MiB`);
    this.#valuesLeft = Math.min(MAX_VALUES, FREE_VALUES + VALUES_PER_BYTE * recordBytes);
  }

  spend(valueCount: number): void {
    this.#valuesLeft -= valueCount;
    if (!(this.#valuesLeft >= 0)) throw new Error('it claims to hold too many values');
  }
}
