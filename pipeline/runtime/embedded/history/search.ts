import { type Area, areaContains, type Box, boxContains } from '../../../geo/box.ts';
import type { Query, Shortlist, SortKey } from '../../../ports/history.ts';
import { checkSortKey } from '../../../search/sort-key.ts';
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

/** How a table's rows are sorted and shown. They sort by time, and then by the first three of these. */
export interface View {
  vehicleOf(source: RowSource, row: number): string;
  orderOf(source: RowSource, row: number): number;
  tieBreakOf(source: RowSource, row: number): string;
  show(source: RowSource, row: number): unknown;
}

interface Place {
  timeMs: number;
  vehicleId: string;
  order: number;
  /** Worked out only when needed, which is seldom. */
  tieBreak: string | undefined;
}

interface Candidate extends Place {
  source: RowSource;
  row: number;
}

/** Keeps the first rows of one page, from rows that come in any order. */
export class Search {
  readonly filter: Filter;
  readonly isDescending: boolean;
  readonly plan = { segments: 0, segmentsRead: 0, blocksRead: 0, rowsScanned: 0 };
  readonly #view: View;
  readonly #limit: number;
  readonly #after: Place | undefined;
  readonly #candidates: Candidate[] = [];
  /** Once there is a full page, its last row. */
  #last: Candidate | undefined;
  // The times that can still be on the page, both included.
  #lowMs = -Infinity;
  #highMs = Infinity;

  constructor(filter: Filter, query: Query, view: View) {
    this.filter = filter;
    this.isDescending = query.descending ?? false;
    this.#view = view;
    this.#limit = query.limit;
    checkSortKey(query.after, ['number', 'string', 'number', 'string']);
    if (!query.after) return;
    const [timeMs, vehicleId, order, tieBreak] = query.after as [number, string, number, string];
    this.#after = { timeMs, vehicleId, order, tieBreak };
    if (this.isDescending) this.#highMs = timeMs;
    else this.#lowMs = timeMs;
  }

  /** The segments or blocks worth reading, in the page's order. Once the page is full, those past its end are skipped. */
  *reachable<Part>(parts: readonly Part[], spanOf: (part: Part) => Span): Generator<Part> {
    const ordered = parts
      .filter((part) => this.#reaches(spanOf(part)))
      .sort((a, b) =>
        this.isDescending ? spanOf(b).toMs - spanOf(a).toMs : spanOf(a).fromMs - spanOf(b).fromMs,
      );
    for (const part of ordered) if (this.#reaches(spanOf(part))) yield part;
  }

  scan(source: RowSource): void {
    const { rowCount } = source;
    if (this.isDescending) for (let row = rowCount - 1; row >= 0; row--) this.offer(source, row);
    else for (let row = 0; row < rowCount; row++) this.offer(source, row);
    if (!this.#last && this.#candidates.length >= this.#limit) this.#trim();
  }

  offer(source: RowSource, row: number): void {
    this.plan.rowsScanned++;
    const timeMs = source.value(row, TIME);
    if (timeMs < this.#lowMs || timeMs > this.#highMs || !this.#passes(source, row, timeMs)) return;
    const vehicleId = this.#view.vehicleOf(source, row);
    const order = this.#view.orderOf(source, row);
    const candidate = { timeMs, vehicleId, order, tieBreak: undefined, source, row };
    if (this.#after && this.#compare(candidate, this.#after) <= 0) return;
    if (this.#last && this.#compare(candidate, this.#last) > 0) return;
    if (this.#candidates.push(candidate) >= 2 * this.#limit) this.#trim();
  }

  finish(): Shortlist<unknown> {
    this.#trim();
    const matches = this.#candidates.map((candidate) => {
      const { timeMs, vehicleId, order, source, row } = candidate;
      const item = this.#view.show(source, row) as { id?: string };
      // Where a record shows its id, that is the tie-break, and it need not be derived again.
      return {
        item,
        key: [timeMs, vehicleId, order, item.id ?? this.#tieBreakOf(candidate)] satisfies SortKey,
      };
    });
    return { matches, plan: { store: 'sqlite', ...this.plan } };
  }

  #reaches({ fromMs, toMs, endMs }: Span): boolean {
    return (
      toMs >= this.#lowMs &&
      fromMs <= this.#highMs &&
      fromMs < this.filter.toMs &&
      endMs >= this.filter.fromMs
    );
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

  #trim(): void {
    const candidates = this.#candidates.sort((a, b) => this.#compare(a, b));
    if (candidates.length < this.#limit) return;
    candidates.length = this.#limit;
    this.#last = candidates.at(-1);
    if (!this.#last) return;
    if (this.isDescending) this.#lowMs = this.#last.timeMs;
    else this.#highMs = this.#last.timeMs;
  }

  #compare(a: Place, b: Place): number {
    const ascending =
      a.timeMs - b.timeMs ||
      compareTexts(a.vehicleId, b.vehicleId) ||
      a.order - b.order ||
      compareTexts(this.#tieBreakOf(a), this.#tieBreakOf(b));
    return this.isDescending ? -ascending : ascending;
  }

  #tieBreakOf(place: Place): string {
    const { source, row } = place as Candidate;
    place.tieBreak ??= this.#view.tieBreakOf(source, row);
    return place.tieBreak;
  }
}

function compareTexts(a: string, b: string): number {
  if (a === b) return 0;
  return a < b ? -1 : 1;
}
