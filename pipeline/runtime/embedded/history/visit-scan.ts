import { readFenceLabel } from '../../../../schemas/records/fence-label.ts';
import { shownOwner } from '../../../../schemas/records/fields.ts';
import { type Gap, readGaps } from '../../../../schemas/records/gaps.ts';
import { Dictionary } from '../../../collections/dictionary.ts';
import { rowNumbers } from '../../../collections/row-numbers.ts';
import type { VisitColumns } from '../../../history/visit-columns.ts';
import type { Query } from '../../../ports/history.ts';
import { sortByKey } from './radix-sort.ts';
import { LATITUDE, LONGITUDE, type RowSource, Rows, TIME, VEHICLE } from './rows.ts';
import { type Filter, Scan } from './scan.ts';
import type { Subjects } from './subjects.ts';
import type { TableLayout } from './table-layout.ts';

// The rows that it keeps begin as the table's do.
const END = 4;
const FENCE = 5;
const GAPS = 6;
const WIDTH = 7;

/** Gathers the earliest visits as columns. Those with one start come together, so a start is cursor enough. */
export class VisitScan extends Scan<VisitColumns> {
  readonly #layout: TableLayout;
  readonly #subjects: Subjects;
  readonly #gapsText: number;
  readonly #limit: number;
  readonly #labels = new Dictionary<string>();
  readonly #gaps = new Dictionary<string>();
  #kept = new Rows(WIDTH, 0);
  readonly #row = this.#kept.newRow();
  #trimAt: number;

  constructor(filter: Filter, { after, limit }: Query, layout: TableLayout, subjects: Subjects) {
    super(filter, false);
    this.#layout = layout;
    this.#subjects = subjects;
    this.#gapsText = layout.texts.indexOf('gapsNumber');
    this.#limit = limit;
    this.#trimAt = 2 * limit;
    if (after) this.lowMs = (after[0] as number) + 1;
  }

  finish(): VisitColumns {
    const kept = this.#kept;
    const order = this.#inOrderOfStart();
    const column = (place: number): Float64Array => {
      const values = new Float64Array(order.length);
      for (let row = 0; row < order.length; row++) values[row] = kept.value(order[row], place);
      return values;
    };
    const vehicles = new Dictionary<number>();
    const vehicleNumber = column(VEHICLE).map((number) => vehicles.numberOf(number));
    const gaps = new Map<number, Gap[]>();
    column(GAPS).forEach((number, row) => {
      if (this.#gaps.values[number] !== '') gaps.set(row, readGaps(this.#gaps.values[number]));
    });
    return {
      startMs: column(TIME),
      endMs: column(END),
      latitude: column(LATITUDE),
      longitude: column(LONGITUDE),
      vehicleNumber,
      fenceNumber: column(FENCE),
      vehicleIds: vehicles.values.map((number) => this.#subjects.vehicles.nameOf(number)),
      fences: this.#labels.values
        .map(readFenceLabel)
        .map(({ id, name, owner }) => ({ fenceId: id, fenceName: name, fenceOwner: shownOwner(owner) })),
      gaps,
      next: this.highMs === Infinity ? undefined : [this.highMs],
    };
  }

  protected take(source: RowSource, row: number): void {
    const { values } = this.#row;
    for (let place = 0; place < END; place++) values[place] = source.value(row, place);
    values[END] = source.value(row, this.#layout.end);
    values[FENCE] = this.#labels.numberOf(source.text(row, this.#layout.fenceText));
    values[GAPS] = this.#gaps.numberOf(source.text(row, this.#gapsText));
    this.#kept.set(this.#kept.rowCount, this.#row);
    if (this.#kept.rowCount >= this.#trimAt) this.#trim();
  }

  #trim(): void {
    const kept = this.#kept;
    const order = this.#inOrderOfStart();
    this.highMs = kept.value(order[this.#limit - 1], TIME);
    this.#kept = new Rows(WIDTH, 0).copy(
      kept,
      order.filter((row) => kept.value(row, TIME) <= this.highMs),
    );
    this.#trimAt = 2 * this.#kept.rowCount;
  }

  /** A time takes more than 32 bits, so its low half is sorted first, and then its high half. */
  #inOrderOfStart(): Uint32Array {
    const kept = this.#kept;
    const sortBy = (rows: Uint32Array, keyOf: (timeMs: number) => number): Uint32Array =>
      sortByKey(
        rows.map((row) => keyOf(kept.value(row, TIME))),
        rows,
      )[1];
    return sortBy(
      sortBy(rowNumbers(kept.rowCount), (timeMs) => timeMs >>> 0),
      (timeMs) => timeMs / 2 ** 32,
    );
  }
}
