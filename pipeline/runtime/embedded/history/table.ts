import { HashIndex } from '../../../collections/hash-index.ts';
import { rowNumbers } from '../../../collections/row-numbers.ts';
import { boxesOverlap } from '../../../geo/box.ts';
import { divideIntoBuckets } from './buckets.ts';
import { type FoundRow, type RowSource, Rows, type TableRow, TIME, VEHICLE } from './rows.ts';
import type { Scan } from './scan.ts';
import { Segment } from './segment.ts';
import { writeSegment } from './segment-writer.ts';
import type { HistoryStorage } from './storage.ts';
import type { TableLayout } from './table-layout.ts';

const MAX_FRESH_ROWS = 150_000;
/** Of the fresh rows' texts and the edited blocks, roughly. */
const MAX_UNSAVED_BYTES = 32 * 1024 * 1024;
/** Segments below both sizes are merged into later ones. */
const SMALL_SEGMENT_ROWS = 16_384;
const SMALL_SEGMENT_BYTES = 4 * 1024 * 1024;
const PERIOD_MS = 3_600_000;

/** The rows of one record: fresh ones in memory, and segments in the file. Every change waits in memory for `save`. */
export class Table {
  readonly #storage: HistoryStorage;
  readonly #layout: TableLayout;
  readonly #fresh: Rows;
  /** The first `#indexedCount` fresh rows by their identity. It is filled only when a row might be a repeat. */
  readonly #freshIndex = new HashIndex();
  #indexedCount = 0;
  #unsavedBytes = 0;
  #segments: Segment[];
  /** Segments to delete at the next save. */
  #dropped: Segment[] = [];
  readonly #segmentsByPeriod = new Map<number, Segment[]>();
  /** For each scan, the steps that it has left in each segment. */
  readonly #scansUnderWay = new Set<Map<Segment, Generator<void>>>();
  /** The time of each vehicle's newest row, or later. A newer row cannot be a repeat, so it needs no lookup. */
  #newestMs: Float64Array;
  /** The same for the rows in segments alone. A newer row need not be looked for in the file. */
  #sealedUpToMs: Float64Array;

  constructor(storage: HistoryStorage, layout: TableLayout, vehicleCount: number) {
    this.#storage = storage;
    this.#layout = layout;
    this.#fresh = new Rows(layout.numbers.length, layout.texts.length);
    const sql = 'SELECT id, summary FROM segments WHERE kind = ? ORDER BY id';
    this.#segments = Array.from(
      storage.iterate<{ id: number; summary: string }>(sql, layout.record.name),
      ({ id, summary }) => new Segment(storage, layout, id, JSON.parse(summary)),
    );
    const newestMs = this.#segments.reduce(
      (newest, { summary }) => Math.max(newest, summary.toMs),
      -Infinity,
    );
    this.#sealedUpToMs = new Float64Array(vehicleCount).fill(newestMs);
    this.#newestMs = this.#sealedUpToMs.slice();
  }

  get isFull(): boolean {
    return this.#fresh.rowCount >= MAX_FRESH_ROWS || this.#unsavedBytes >= MAX_UNSAVED_BYTES;
  }

  /** Only for a row that `find` does not find. */
  add(row: TableRow): void {
    this.#fresh.set(this.#fresh.rowCount, row);
    for (const text of row.texts) this.#unsavedBytes += text.length;
    const vehicle = row.values[VEHICLE];
    if (vehicle >= this.#newestMs.length) {
      const larger = new Float64Array(Math.ceil(1.25 * (vehicle + 1))).fill(-Infinity);
      larger.set(this.#newestMs);
      this.#newestMs = larger;
    }
    if (row.values[TIME] > this.#newestMs[vehicle]) this.#newestMs[vehicle] = row.values[TIME];
  }

  /** The stored row that is the same record, if there is one. */
  find(row: TableRow): FoundRow | undefined {
    const vehicle = row.values[VEHICLE];
    if (vehicle >= this.#newestMs.length || row.values[TIME] > this.#newestMs[vehicle]) return undefined;
    const hash = this.#layout.identityHash(row.values);
    return this.#findFresh(row, hash) ?? this.#findSealed(row, hash);
  }

  scanFresh(scan: Scan): void {
    scan.read(this.#fresh);
  }

  /** Reads a block at each step. The table may change between steps: the scan sees the segments as they were at first. */
  *scanSegments(scan: Scan): Generator<void> {
    const { box } = scan.filter;
    const segments = box
      ? this.#segments.filter(({ summary }) => boxesOverlap(box, summary.box))
      : this.#segments;
    scan.plan.segments = this.#segments.length;
    const steps = new Map(
      scan.inOrder(segments, ({ summary }) => summary).map((one) => [one, one.scan(scan)]),
    );
    this.#scansUnderWay.add(steps);
    try {
      for (const segmentSteps of steps.values()) yield* segmentSteps;
    } finally {
      this.#scansUnderWay.delete(steps);
    }
  }

  /** Writes the fresh rows as segments, within the caller's transaction. They stay in memory until that commits. */
  save(): void {
    for (const segment of this.#segments) segment.save();
    const written: Segment[] = [];
    const merged = new Set<Segment>();
    const small = new Map<number, Segment[]>();
    for (const segment of this.#segments) {
      const { bucket, rowCount, byteCount } = segment.summary;
      if (rowCount >= SMALL_SEGMENT_ROWS || byteCount >= SMALL_SEGMENT_BYTES) continue;
      small.set(bucket, [segment, ...(small.get(bucket) ?? [])]);
    }
    for (const [bucket, numbers] of divideIntoBuckets(this.#fresh)) {
      const partners = partnersOf(numbers.length, small.get(bucket) ?? []);
      written.push(this.#write(bucket, numbers, partners));
      for (const partner of partners) merged.add(partner);
    }
    for (const segment of [...merged, ...this.#dropped]) {
      this.#finishScansOf(segment);
      segment.delete();
    }
    this.#storage.afterCommit(() => {
      this.#dropped = [];
      this.#unsavedBytes = 0;
      if (written.length === 0) return;
      this.#replaceSegments(merged, written);
      this.#forgetFresh();
    });
  }

  /** Removes those of a vehicle's rows, or of all rows, that `takes` agrees to. There must be no fresh rows. */
  erase(
    vehicle: number | undefined,
    takes: (source: RowSource, row: number) => boolean,
    checkpoint: () => void,
  ): void {
    for (const segment of this.#segments) {
      if (this.isFull) checkpoint();
      const numbers =
        vehicle === undefined ? [...segment.blocks()].keys() : new Set(segment.blocksWith(VEHICLE, vehicle));
      for (const number of numbers) {
        const block = segment.block(number);
        this.#removeSealed(
          segment,
          number,
          (row) => (vehicle === undefined || block.value(row, VEHICLE) === vehicle) && takes(block, row),
        );
      }
    }
  }

  /** Drops some of the segments that were over before a time, and says whether it found any. */
  dropBefore(
    timeMs: number,
    maxSegments: number,
    onRemoved: (source: RowSource, row: number) => void,
  ): boolean {
    const expired = this.#segments.filter(({ summary }) => summary.endMs < timeMs).slice(0, maxSegments);
    for (const segment of expired) {
      for (const block of [...segment.blocks()])
        for (let row = 0; row < block.rowCount; row++) onRemoved(block, row);
      this.#drop(segment);
    }
    return expired.length > 0;
  }

  #findFresh(row: TableRow, hash: number): FoundRow | undefined {
    const fresh = this.#fresh;
    const index = this.#freshIndex;
    for (; this.#indexedCount < fresh.rowCount; this.#indexedCount++)
      index.add(this.#freshHash(this.#indexedCount), this.#indexedCount);
    let number = index.first(hash);
    while (number >= 0 && !this.#layout.isSameRecord(row, fresh, number)) number = index.next();
    return number < 0 ? undefined : { source: fresh, row: number, remove: () => this.#removeFresh(number) };
  }

  #findSealed(row: TableRow, hash: number): FoundRow | undefined {
    const timeMs = row.values[TIME];
    const vehicle = row.values[VEHICLE];
    if (vehicle >= this.#sealedUpToMs.length || timeMs > this.#sealedUpToMs[vehicle]) return undefined;
    for (const segment of this.#segmentsAround(timeMs)) {
      const found =
        timeMs >= segment.summary.fromMs && timeMs <= segment.summary.toMs && segment.find(row, hash);
      if (!found) continue;
      const remove = (): void => this.#removeSealed(segment, found.block, (number) => number === found.row);
      return { source: segment.block(found.block), row: found.row, remove };
    }
    return undefined;
  }

  /** The last fresh row moves into its place. */
  #removeFresh(number: number): void {
    const fresh = this.#fresh;
    const index = this.#freshIndex;
    const last = fresh.rowCount - 1;
    for (const leaving of new Set([number, last])) {
      for (let found = index.first(this.#freshHash(leaving)); found !== leaving; ) found = index.next();
      index.removeFound();
    }
    fresh.set(number, fresh.newRow().read(fresh, last));
    if (number !== last) index.add(this.#freshHash(number), number);
    fresh.rowCount = last;
    this.#indexedCount = last;
  }

  #removeSealed(segment: Segment, number: number, isRemoved: (row: number) => boolean): void {
    const { rowCount, bytes } = segment.block(number);
    const kept = rowNumbers(rowCount).filter((row) => !isRemoved(row));
    if (kept.length === rowCount) return;
    this.#finishScansOf(segment);
    segment.keepRows(number, kept);
    this.#unsavedBytes += bytes.length;
    if (segment.summary.rowCount === 0) this.#drop(segment);
  }

  /** The segment is about to change. A scan that read it afterwards would miss the rows that moved elsewhere. */
  #finishScansOf(segment: Segment): void {
    for (const steps of this.#scansUnderWay) Array.from(steps.get(segment) ?? []);
  }

  #drop(segment: Segment): void {
    this.#dropped.push(segment);
    this.#replaceSegments(new Set([segment]), []);
  }

  #freshHash(number: number): number {
    return this.#layout.identityHash(this.#fresh.values, number * this.#fresh.width);
  }

  #write(bucket: number, numbers: Uint32Array, partners: Segment[]): Segment {
    if (partners.length === 0) return writeSegment(this.#storage, this.#layout, bucket, this.#fresh, numbers);
    const rows = new Rows(this.#fresh.width, this.#fresh.textWidth);
    for (const partner of partners.toReversed()) {
      for (const block of partner.blocks()) rows.copy(block, rowNumbers(block.rowCount));
    }
    rows.copy(this.#fresh, numbers);
    return writeSegment(this.#storage, this.#layout, bucket, rows, rowNumbers(rows.rowCount));
  }

  #forgetFresh(): void {
    this.#sealedUpToMs = this.#newestMs.slice();
    this.#indexedCount = 0;
    this.#fresh.clear();
    this.#freshIndex.clear();
  }

  #replaceSegments(removed: Set<Segment>, added: Segment[]): void {
    this.#segments = this.#segments.filter((segment) => !removed.has(segment)).concat(added);
    this.#segmentsByPeriod.clear();
  }

  /** The segments with rows in the same hour. The map is small, because no segment spans more than a day. */
  #segmentsAround(timeMs: number): Segment[] {
    if (this.#segmentsByPeriod.size === 0) {
      for (const segment of this.#segments) {
        const { fromMs, toMs } = segment.summary;
        for (let period = Math.floor(fromMs / PERIOD_MS); period * PERIOD_MS <= toMs; period++) {
          if (!this.#segmentsByPeriod.get(period)?.push(segment))
            this.#segmentsByPeriod.set(period, [segment]);
        }
      }
    }
    return this.#segmentsByPeriod.get(Math.floor(timeMs / PERIOD_MS)) ?? [];
  }
}

/**
 * Chooses which of a bucket's small segments, given newest first, to merge with some new rows. A segment is merged
 * only if that makes it half as large again. So a row is rewritten only a few times, however often the server saves.
 */
function partnersOf(rowCount: number, small: Segment[]): Segment[] {
  const partners: Segment[] = [];
  let total = rowCount;
  for (const segment of small) {
    if (total >= SMALL_SEGMENT_ROWS || segment.summary.rowCount > 2 * total) break;
    partners.push(segment);
    total += segment.summary.rowCount;
  }
  return partners;
}
