const FIRST_CAPACITY = 8;
const SPARE_LIMITS = { count: 8, mostLength: 256 * 1024 };

/** Arrays that are done with. Each new one counts towards a full garbage collection, which costs more than the rules do. */
const spares: Float64Array[] = [];

/** Columns of equal length in one growing array. Column `c` of row `r` is `values[c * capacity + r]`. */
export class ColumnWriter {
  values: Float64Array;
  capacity: number;
  rowCount = 0;
  readonly #columnCount: number;

  constructor(columnCount: number, expectedRows = FIRST_CAPACITY) {
    this.#columnCount = columnCount;
    this.capacity = Math.max(1, expectedRows);
    this.values = take(columnCount * this.capacity);
  }

  /** Makes room for one more row and returns its number. `values` and `capacity` may change. */
  addRow(): number {
    if (this.rowCount === this.capacity) {
      const columns = this.columns();
      this.capacity *= 4;
      this.values = take(this.#columnCount * this.capacity);
      for (const [index, column] of columns.entries()) this.values.set(column, index * this.capacity);
    }
    return this.rowCount++;
  }

  columns(): Float64Array[] {
    const { buffer } = this.values;
    const columns: Float64Array[] = [];
    for (let index = 0; index < this.#columnCount; index++) {
      columns.push(
        new Float64Array(buffer, index * this.capacity * Float64Array.BYTES_PER_ELEMENT, this.rowCount),
      );
    }
    return columns;
  }
}

/** Gives back a writer's columns, of which any one will do. Nothing may read them afterwards. */
export function recycleColumns({ buffer }: Float64Array): void {
  const values = new Float64Array(buffer);
  if (values.length > SPARE_LIMITS.mostLength) return;
  if (spares.push(values) > SPARE_LIMITS.count) spares.shift();
}

function take(length: number): Float64Array {
  const place = spares.findLastIndex((spare) => spare.length >= length);
  return place < 0 ? new Float64Array(length) : spares.splice(place, 1)[0];
}

export function nameColumns<Name extends string>(
  names: readonly Name[],
  columns: readonly Float64Array[],
): Record<Name, Float64Array> {
  const named = {} as Record<Name, Float64Array>;
  for (let index = 0; index < names.length; index++) named[names[index]] = columns[index];
  return named;
}
