const FIRST_CAPACITY = 8;

/** Columns of equal length in one growing array. Column `c` of row `r` is `values[c * capacity + r]`. */
export class ColumnWriter {
  values: Float64Array;
  capacity: number;
  rowCount = 0;
  readonly #columnCount: number;

  constructor(columnCount: number, expectedRows = FIRST_CAPACITY) {
    this.#columnCount = columnCount;
    this.capacity = Math.max(1, expectedRows);
    this.values = new Float64Array(columnCount * this.capacity);
  }

  /** Makes room for one more row and returns its number. `values` and `capacity` may change. */
  addRow(): number {
    if (this.rowCount === this.capacity) {
      const columns = this.columns();
      this.capacity *= 4;
      this.values = new Float64Array(this.#columnCount * this.capacity);
      for (const [index, column] of columns.entries()) this.values.set(column, index * this.capacity);
    }
    return this.rowCount++;
  }

  columns(): Float64Array[] {
    return Array.from({ length: this.#columnCount }, (_, index) =>
      this.values.subarray(index * this.capacity, index * this.capacity + this.rowCount),
    );
  }
}

export function nameColumns<Name extends string>(
  names: readonly Name[],
  columns: readonly Float64Array[],
): Record<Name, Float64Array> {
  const named = {} as Record<Name, Float64Array>;
  for (const [index, name] of names.entries()) named[name] = columns[index];
  return named;
}
