import type { Query, Shortlist, SortKey } from '../../../ports/history.ts';
import { checkSortKey } from '../../../search/sort-key.ts';
import { type RowSource, Rows } from './rows.ts';
import { type Filter, Scan } from './scan.ts';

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
export class Search extends Scan<Shortlist<unknown>> {
  readonly #view: View;
  readonly #limit: number;
  readonly #after: Place | undefined;
  readonly #candidates: Candidate[] = [];
  /** Once there is a full page, its last row. */
  #last: Candidate | undefined;

  constructor(filter: Filter, query: Query, view: View) {
    super(filter, query.descending ?? false);
    this.#view = view;
    this.#limit = query.limit;
    checkSortKey(query.after, ['number', 'string', 'number', 'string']);
    if (!query.after) return;
    const [timeMs, vehicleId, order, tieBreak] = query.after as [number, string, number, string];
    this.#after = { timeMs, vehicleId, order, tieBreak };
    if (this.isDescending) this.highMs = timeMs;
    else this.lowMs = timeMs;
  }

  override read(source: RowSource): void {
    super.read(source);
    if (!this.#last && this.#candidates.length >= this.#limit) this.#trim();
  }

  override copyRowsInMemory(): void {
    let copies: Rows | undefined;
    for (const candidate of this.#candidates) {
      const { source, row } = candidate;
      if (!(source instanceof Rows)) continue;
      if (copies?.width !== source.width) copies = new Rows(source.width, source.textWidth);
      candidate.row = copies.rowCount;
      candidate.source = copies.copy(source, [row]);
    }
  }

  protected take(source: RowSource, row: number, timeMs: number): void {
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

  #trim(): void {
    const candidates = this.#candidates.sort((a, b) => this.#compare(a, b));
    if (candidates.length < this.#limit) return;
    candidates.length = this.#limit;
    this.#last = candidates.at(-1);
    if (!this.#last) return;
    if (this.isDescending) this.lowMs = this.#last.timeMs;
    else this.highMs = this.#last.timeMs;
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
