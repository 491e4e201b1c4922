import type { Block } from '../../../../schemas/records/columns.ts';
import type { RecordType } from '../../../../schemas/records/record.ts';
import type { Query, Shortlist } from '../../../ports/history.ts';
import { viewOf } from '../../../stream/blocks/view.ts';
import type { Erasure } from '../../../stream/signals.ts';
import { filterOf } from './filters.ts';
import type { RecordStore, SharedParts } from './history-file.ts';
import { UNKNOWN } from './names.ts';
import { OpenRows } from './open-rows.ts';
import { RowConverter } from './row-converter.ts';
import { OWNER, type RowSource, type TableRow, TIME } from './rows.ts';
import { Search, type View } from './search.ts';
import { Table } from './table.ts';
import { ABSENT, TableLayout } from './table-layout.ts';
import { TOTALS } from './tally.ts';

/** Keeps one step of retention, and so the write-ahead log, small. */
const SEGMENTS_PER_DROP = 8;

/** Keeps a record that has a place. Its rows go into segments, but a span stays in memory while it is open. */
export class SegmentedStore implements RecordStore {
  readonly #shared: SharedParts;
  readonly #layout: TableLayout;
  readonly #converter: RowConverter;
  readonly #view: View;
  readonly #table: Table;
  readonly #open: OpenRows | undefined;
  readonly #counts: { total: number; flag: number }[];

  constructor(record: RecordType, shared: SharedParts) {
    const { storage, subjects } = shared;
    const layout = new TableLayout(record);
    const converter = new RowConverter(layout, subjects);
    const show = viewOf(record);
    this.#shared = shared;
    this.#layout = layout;
    this.#converter = converter;
    this.#view = {
      vehicleOf: (source, row) => subjects.vehicleOf(source, row),
      orderOf: (source, row) => (layout.order === ABSENT ? 0 : source.value(row, layout.order)),
      tieBreakOf: (source, row) => (record.tieBreak ?? record.id)(converter.read(source, row)),
      show: (source, row) => show(converter.read(source, row)),
    };
    this.#table = new Table(storage, layout, subjects.vehicles.count);
    this.#open = layout.end === TIME ? undefined : new OpenRows(storage, layout);
    this.#counts = (record.counts ?? []).map(({ total, flag = '' }) => ({
      total: TOTALS.indexOf(total),
      flag: layout.numbers.indexOf(flag),
    }));
  }

  write(block: Block): void {
    const { removed } = block.columns;
    this.#converter.eachRow(block, (row, number) =>
      this.#put(row, removed !== undefined && removed[number] === 1),
    );
  }

  search(query: Query): Shortlist<unknown> {
    const search = new Search(filterOf(query, this.#layout, this.#shared.subjects), query, this.#view);
    if (query.open !== true || !this.#open) this.#table.search(search);
    if (query.open !== false) this.#open?.search(search);
    return search.finish();
  }

  erase({ vehicleId, owner }: Erasure): void {
    const { subjects, checkpoint } = this.#shared;
    const vehicle = subjects.vehicles.find(vehicleId);
    if (vehicle === UNKNOWN) return;
    const takes = (source: RowSource, row: number): boolean => {
      const isErased = owner === undefined || subjects.ownerOf(source, row) === owner;
      if (isErased) this.#uncount(source, row);
      return isErased;
    };
    this.#open?.erase(vehicle, takes);
    this.#table.erase(vehicle, takes, checkpoint);
  }

  dropSomeBefore(timeMs: number): boolean {
    const hasDropped = this.#table.dropBefore(timeMs, SEGMENTS_PER_DROP, (source, row) =>
      this.#uncount(source, row),
    );
    // The journal may still hold those spans as they were while open.
    if (hasDropped) this.#open?.forgetJournal();
    return hasDropped;
  }

  save(): void {
    this.#table.save();
    this.#open?.save();
  }

  #put(row: TableRow, isRemoval: boolean): void {
    if (this.#table.isFull) this.#shared.checkpoint();
    const { revision, end } = this.#layout;
    const { values } = row;
    const stored = this.#open?.find(row) ?? this.#table.find(row);
    if (stored) {
      if (revision === ABSENT || values[revision] <= stored.source.value(stored.row, revision)) return;
      this.#uncount(stored.source, stored.row);
      stored.remove();
    }
    if (isRemoval) return;
    if (this.#open && values[end] === Infinity) this.#open.add(row);
    else this.#table.add(row);
    for (const { total, flag } of this.#counts)
      if (flag === ABSENT || values[flag] === 1) this.#count(values[OWNER], total, 1);
  }

  #uncount(source: RowSource, row: number): void {
    for (const { total, flag } of this.#counts)
      if (flag === ABSENT || source.value(row, flag) === 1) this.#count(source.value(row, OWNER), total, -1);
  }

  #count(owner: number, total: number, change: number): void {
    const { tally, subjects } = this.#shared;
    tally.of(subjects.owners.nameOf(owner))[total] += change;
  }
}
