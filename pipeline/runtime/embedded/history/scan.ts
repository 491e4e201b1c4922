import { type Area, areaContains, type Box, boxContains } from '../../../geo/box.ts';
import { LATITUDE, LONGITUDE, type RowSource, TAGS, TIME } from './rows.ts';
import type { Span } from './segment.ts';
import { ABSENT } from './table-layout.ts';

export interface Filter {
  /** A row must have some part at this time or later, */
  fromMs: number;
  /** and begin before this one. */
  toMs: number;
  endColumn: number;
  /** The column of a flag that hides a row, or `ABSENT`. */
  hiddenBy: number;
  /** Indexed columns, and the values allowed in each. */
  choices: { column: number; values: number[] }[];
  /** Takes the number of a row's list of tags. */
  hasTags: ((listNumber: number) => boolean) | undefined;
  area: Area | undefined;
  /** Holds the area. */
  box: Box | undefined;
  textTests: { column: number; accepts(text: string): boolean }[];
}

/** One pass over a table. It is offered rows in any order, and takes those that pass its filter. */
export abstract class Scan<Result = unknown> {
  readonly filter: Filter;
  readonly isDescending: boolean;
  readonly plan = { segments: 0, segmentsRead: 0, blocksRead: 0, rowsScanned: 0 };
  // The times that can still be in the result, both included.
  protected lowMs = -Infinity;
  protected highMs = Infinity;

  constructor(filter: Filter, isDescending: boolean) {
    this.filter = filter;
    this.isDescending = isDescending;
  }

  abstract finish(): Result;

  protected abstract take(source: RowSource, row: number, timeMs: number): void;

  /** Called before a pause, during which the rows in memory may change. */
  copyRowsInMemory(): void {}

  /** The segments or blocks worth reading, in the result's order. */
  inOrder<Part>(parts: readonly Part[], spanOf: (part: Part) => Span): Part[] {
    return parts
      .filter((part) => this.reaches(spanOf(part)))
      .sort((a, b) =>
        this.isDescending ? spanOf(b).toMs - spanOf(a).toMs : spanOf(a).fromMs - spanOf(b).fromMs,
      );
  }

  /** Once the result is full, this is false for what lies past its end. */
  reaches({ fromMs, toMs, endMs }: Span): boolean {
    return (
      toMs >= this.lowMs && fromMs <= this.highMs && fromMs < this.filter.toMs && endMs >= this.filter.fromMs
    );
  }

  read(source: RowSource): void {
    const { rowCount } = source;
    if (this.isDescending) for (let row = rowCount - 1; row >= 0; row--) this.offer(source, row);
    else for (let row = 0; row < rowCount; row++) this.offer(source, row);
  }

  offer(source: RowSource, row: number): void {
    this.plan.rowsScanned++;
    const timeMs = source.value(row, TIME);
    if (timeMs >= this.lowMs && timeMs <= this.highMs && this.#passes(source, row, timeMs))
      this.take(source, row, timeMs);
  }

  #passes(source: RowSource, row: number, timeMs: number): boolean {
    const { choices, fromMs, toMs, endColumn, area, box, textTests, hiddenBy, hasTags } = this.filter;
    for (let index = 0; index < choices.length; index++) {
      const { column, values } = choices[index];
      const value = source.value(row, column);
      if (values.length === 1 ? value !== values[0] : !values.includes(value)) return false;
    }
    if (timeMs >= toMs || (timeMs < fromMs && source.value(row, endColumn) <= fromMs)) return false;
    if (hiddenBy !== ABSENT && source.value(row, hiddenBy) === 1) return false;
    if (hasTags && !hasTags(source.value(row, TAGS))) return false;
    if (area && box) {
      const latitude = source.value(row, LATITUDE);
      const longitude = source.value(row, LONGITUDE);
      if (!boxContains(box, latitude, longitude) || !areaContains(area, latitude, longitude)) return false;
    }
    for (const { column, accepts } of textTests) if (!accepts(source.text(row, column))) return false;
    return true;
  }
}
