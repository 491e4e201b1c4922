// Every table's rows start with these numbers. `TableLayout` places the rest.
export const TIME = 0;
export const VEHICLE = 1;
export const LATITUDE = 2;
export const LONGITUDE = 3;
export const OWNER = 4;
export const TAGS = 5;

/** Rows of numbers and texts: in memory, or in a block that was read from the file. */
export interface RowSource {
  readonly rowCount: number;
  value(row: number, column: number): number;
  text(row: number, column: number): string;
}

/** A stored row that was looked for. `remove` works only until its table next changes. */
export interface FoundRow {
  source: RowSource;
  row: number;
  remove(): void;
}

const FIRST_CAPACITY_ROWS = 16;
/** Room that is never written takes no memory, but each array that is outgrown does until it is collected. */
const GROWTH = 4;

/** Rows in memory. Each row's numbers lie together, because writing a segment reads the rows out of order. */
export class Rows implements RowSource {
  readonly width: number;
  readonly textWidth: number;
  values: Float64Array;
  texts: string[] = [];
  rowCount = 0;

  constructor(width: number, textWidth: number) {
    this.width = width;
    this.textWidth = textWidth;
    this.values = new Float64Array(width * FIRST_CAPACITY_ROWS);
  }

  value(row: number, column: number): number {
    return this.values[row * this.width + column];
  }

  text(row: number, column: number): string {
    return this.texts[row * this.textWidth + column];
  }

  /** Replaces the row with this number, or adds one if the number is `rowCount`. */
  set(number: number, row: TableRow): void {
    const start = number * this.width;
    if (start + this.width > this.values.length) {
      const larger = new Float64Array(GROWTH * (number + 1) * this.width);
      larger.set(this.values);
      this.values = larger;
    }
    const { values, textWidth } = this;
    const given = row.values;
    for (let column = 0; column < given.length; column++) values[start + column] = given[column];
    for (let column = 0; column < textWidth; column++)
      this.texts[number * textWidth + column] = row.texts[column];
    if (number >= this.rowCount) this.rowCount = number + 1;
  }

  /** Adds those of the source's rows that are listed. */
  copy(source: RowSource, numbers: Iterable<number>): this {
    const row = this.newRow();
    for (const number of numbers) this.set(this.rowCount, row.read(source, number));
    return this;
  }

  newRow(): TableRow {
    return new TableRow(this.width, this.textWidth);
  }

  clear(): void {
    this.rowCount = 0;
    this.texts = [];
  }
}

/** One row on its way into a table. Hot loops refill one of these. */
export class TableRow {
  readonly values: Float64Array;
  readonly texts: string[];

  constructor(width: number, textWidth: number) {
    this.values = new Float64Array(width);
    this.texts = Array.from({ length: textWidth }, () => '');
  }

  read(source: RowSource, number: number): this {
    const { values, texts } = this;
    for (let column = 0; column < values.length; column++) values[column] = source.value(number, column);
    for (let column = 0; column < texts.length; column++) texts[column] = source.text(number, column);
    return this;
  }
}
