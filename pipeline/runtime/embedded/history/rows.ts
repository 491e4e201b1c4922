// Every table starts with these columns. layouts.ts has the rest.
export const TIME = 0;
export const VEHICLE = 1;
export const LATITUDE = 2;
export const LONGITUDE = 3;
export const OWNER = 4;
export const TAGS = 5;
/** Orders a vehicle's rows that have one time. */
export const ORDER = 6;

/** Rows of numbers, each with one text: in memory, or in a block that was read from the file. */
export interface RowSource {
  readonly rowCount: number;
  value(row: number, column: number): number;
  text(row: number): string;
}

const FIRST_CAPACITY_ROWS = 16;

/** Rows in memory. Each row's numbers lie together, since sealing reads the rows out of order. */
export class Rows implements RowSource {
  readonly width: number;
  values: Float64Array;
  texts: string[] = [];
  rowCount = 0;

  constructor(width: number) {
    this.width = width;
    this.values = new Float64Array(width * FIRST_CAPACITY_ROWS);
  }

  value(row: number, column: number): number {
    return this.values[row * this.width + column];
  }

  text(row: number): string {
    return this.texts[row];
  }

  /** Replaces a row, or with `rowCount` for a number adds one. Columns that `row` lacks are left as they are. */
  set(number: number, row: Row): void {
    const start = number * this.width;
    if (start + this.width > this.values.length) {
      const larger = new Float64Array(Math.ceil(1.5 * (number + 1)) * this.width);
      larger.set(this.values);
      this.values = larger;
    }
    const { values } = this;
    const given = row.values;
    for (let column = 0; column < given.length; column++) values[start + column] = given[column];
    this.texts[number] = row.text;
    if (number >= this.rowCount) this.rowCount = number + 1;
  }

  /** Adds those of the source's rows that are listed. */
  copy(source: RowSource, numbers: Iterable<number>): this {
    const row = new Row(this.width);
    for (const number of numbers) this.set(this.rowCount, row.read(source, number));
    return this;
  }

  clear(): void {
    this.rowCount = 0;
    this.texts = [];
  }
}

/** One row on its way into a table. Hot loops refill one of these. */
export class Row {
  readonly values: Float64Array;
  text = '';

  constructor(width: number) {
    this.values = new Float64Array(width);
  }

  read(source: RowSource, number: number): this {
    const { values } = this;
    for (let column = 0; column < values.length; column++) values[column] = source.value(number, column);
    this.text = source.text(number);
    return this;
  }
}
