import type { Block } from '../../../../schemas/records/columns.ts';
import { readFenceLabel } from '../../../../schemas/records/fence-label.ts';
import type { RecordType } from '../../../../schemas/records/record.ts';
import type { Filters, Query, Shortlist, SpanQuery } from '../../../ports/history.ts';
import { viewOf } from '../../../stream/blocks/view.ts';
import { type Erasure, erases } from '../../../stream/signals.ts';
import { filterOf } from './filters.ts';
import type { RecordStore, SharedParts } from './history-file.ts';
import { UNKNOWN } from './names.ts';
import { OpenRows } from './open-rows.ts';
import { RowConverter } from './row-converter.ts';
import { OWNER, type RowSource, type TableRow, TIME } from './rows.ts';
import type { Filter, Scan } from './scan.ts';
import { Search, type View } from './search.ts';
import { type SpanPart, SpanScan } from './span-scan.ts';
import { Table } from './table.ts';
import { ABSENT, TableLayout } from './table-layout.ts';
import { TOTALS } from './tally.ts';

/** Keeps one step of retention, and so the write-ahead log, small. */
const SEGMENTS_PER_DROP = 8;
const SLICE_MS = 5;

/** Keeps a record that has a place. Its rows go into segments, but a span stays in memory while it is open. */
export class SegmentedStore implements RecordStore {
  readonly #shared: SharedParts;
  readonly #layout: TableLayout;
  readonly #converter: RowConverter;
  readonly #view: View;
  readonly #table: Table;
  readonly #open: OpenRows | undefined;
  readonly #counts: { total: number; flag: number }[];
  #erasureCount = 0;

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

  search(query: Query): Promise<Shortlist<unknown>> {
    return this.#scanInSlices(query, (filter) => new Search(filter, query, this.#view));
  }

  spans(query: SpanQuery, firstStartMs: number): Promise<SpanPart> {
    return this.#scanInSlices(
      query,
      (filter) => new SpanScan(filter, query, firstStartMs, this.#layout, this.#shared.subjects),
    );
  }

  holds(vehicleId: string): boolean {
    const query = { vehicleId, superseded: true, limit: 1 };
    const search = new Search(filterOf(query, this.#layout, this.#shared.subjects), query, this.#view);
    this.#scanMemory(search, query);
    Array.from(this.#table.scanSegments(search));
    return search.finish().matches.length > 0;
  }

  erase(erasure: Erasure): void {
    const { vehicleId, owner, ofPairs } = erasure;
    const { subjects, checkpoint } = this.#shared;
    // No index lists the second vehicle of a pair, so every row is looked at.
    const vehicle = ofPairs ? undefined : subjects.vehicles.find(vehicleId);
    if (vehicle === UNKNOWN) return;
    this.#erasureCount++;
    const takes = (source: RowSource, row: number): boolean => {
      const isErased = ofPairs
        ? this.#isOfErasedPair(erasure, source, row)
        : owner === undefined || subjects.ownerOf(source, row) === owner;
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

  /** A long scan pauses now and then, so that it holds up no write and no other search. */
  async #scanInSlices<Result>(query: Filters, begin: (filter: Filter) => Scan<Result>): Promise<Result> {
    const scan = begin(filterOf(query, this.#layout, this.#shared.subjects));
    const erasureCount = this.#erasureCount;
    let hasReadMemory = false;
    const readMemory = (): void => {
      if (hasReadMemory) return;
      hasReadMemory = true;
      this.#scanMemory(scan, query);
    };
    // Rows in memory are mostly the newest, and the sooner a page fills the more can be skipped.
    if (scan.isDescending) readMemory();
    let sliceEndMs = performance.now() + SLICE_MS;
    let hasPaused = false;
    for (const _ of query.open === true && this.#open ? [] : this.#table.scanSegments(scan)) {
      if (performance.now() < sliceEndMs) continue;
      readMemory();
      if (!hasPaused) scan.copyRowsInMemory();
      hasPaused = true;
      await this.#shared.nextTurn();
      // What it has found so far may be an erased vehicle's.
      if (erasureCount !== this.#erasureCount) break;
      sliceEndMs = performance.now() + SLICE_MS;
    }
    if (erasureCount !== this.#erasureCount) return this.#scanInSlices(query, begin);
    readMemory();
    return scan.finish();
  }

  #scanMemory(scan: Scan, { open }: Filters): void {
    if (open !== true || !this.#open) this.#table.scanFresh(scan);
    if (open !== false) this.#open?.scan(scan);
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

  #isOfErasedPair(erasure: Erasure, source: RowSource, row: number): boolean {
    const { subjects } = this.#shared;
    const [vehicleId, label] = [subjects.vehicleOf(source, row), source.text(row, this.#layout.fenceText)];
    // This spares most labels a parse.
    if (vehicleId !== erasure.vehicleId && !label.includes(JSON.stringify(erasure.vehicleId))) return false;
    const { aroundVehicleId, owner: fenceOwner } = readFenceLabel(label);
    return erases(erasure, { vehicleId, owner: subjects.ownerOf(source, row), aroundVehicleId, fenceOwner });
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
