import { HashIndex } from '../../../collections/hash-index.ts';
import { rowNumbers } from '../../../collections/row-numbers.ts';
import { boxesOverlap } from '../../../geo/box.ts';
import { divideIntoBuckets } from './buckets.ts';
import { identityHash, isSameRow, type Layout } from './layouts.ts';
import { type Row, type RowSource, Rows, TIME, VEHICLE } from './rows.ts';
import type { Search } from './search.ts';
import { Segment } from './segment.ts';
import { writeSegment } from './segment-writer.ts';
import type { HistoryStorage } from './storage.ts';

const MAX_FRESH_ROWS = 150_000;
const MAX_FRESH_TEXT_LENGTH = 32 * 1024 * 1024;
/** Segments below both sizes are merged into later ones. */
const SMALL_SEGMENT_ROWS = 16_384;
const SMALL_SEGMENT_BYTES = 4 * 1024 * 1024;
const PERIOD_MS = 3_600_000;

/** Told of each row that leaves the file. */
export type OnRemoved = (source: RowSource, row: number) => void;

/** Positions, alerts or closed visits: fresh rows in memory, and sealed segments in the file. */
export class Table {
  readonly #storage: HistoryStorage;
  readonly #layout: Layout;
  readonly #fresh: Rows;
  /** Filled only when a row might be a repeat. */
  readonly #freshIndex = new HashIndex();
  #indexedCount = 0;
  #freshTextLength = 0;
  #segments: Segment[];
  readonly #segmentsByPeriod = new Map<number, Segment[]>();
  /** By vehicle: no row of it is newer. Nearly every new row is, and so is no repeat. */
  #newestMs: Float64Array;
  /** The same for its sealed rows, which spares a look in the file. */
  #sealedUpToMs: Float64Array;

  constructor(storage: HistoryStorage, layout: Layout, vehicleCount: number) {
    this.#storage = storage;
    this.#layout = layout;
    this.#fresh = new Rows(layout.scales.length);
    const sql = 'SELECT id, summary FROM segments WHERE kind = ? ORDER BY id';
    this.#segments = Array.from(
      storage.iterate<{ id: number; summary: string }>(sql, layout.name),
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
    return this.#fresh.rowCount >= MAX_FRESH_ROWS || this.#freshTextLength >= MAX_FRESH_TEXT_LENGTH;
  }

  /** Adds the row unless the table holds it, and says whether it did. */
  add(row: Row, isKnownToBeNew = false): boolean {
    if (!isKnownToBeNew && this.holds(row)) return false;
    this.#fresh.set(this.#fresh.rowCount, row);
    this.#freshTextLength += row.text.length;
    const vehicle = row.values[VEHICLE];
    if (vehicle >= this.#newestMs.length) {
      const larger = new Float64Array(Math.ceil(1.25 * (vehicle + 1))).fill(-Infinity);
      larger.set(this.#newestMs);
      this.#newestMs = larger;
    }
    if (row.values[TIME] > this.#newestMs[vehicle]) this.#newestMs[vehicle] = row.values[TIME];
    return true;
  }

  holds(row: Row): boolean {
    const timeMs = row.values[TIME];
    const vehicle = row.values[VEHICLE];
    if (vehicle >= this.#newestMs.length || timeMs > this.#newestMs[vehicle]) return false;
    const { values, width, rowCount } = this.#fresh;
    for (; this.#indexedCount < rowCount; this.#indexedCount++) {
      this.#freshIndex.add(
        identityHash(this.#layout, values, this.#indexedCount * width),
        this.#indexedCount,
      );
    }
    const hash = identityHash(this.#layout, row.values);
    for (let number = this.#freshIndex.first(hash); number >= 0; number = this.#freshIndex.next()) {
      if (isSameRow(this.#layout, row, this.#fresh, number)) return true;
    }
    if (vehicle >= this.#sealedUpToMs.length || timeMs > this.#sealedUpToMs[vehicle]) return false;
    for (const segment of this.#segmentsAround(timeMs)) {
      if (timeMs >= segment.summary.fromMs && timeMs <= segment.summary.toMs && segment.holds(row, hash))
        return true;
    }
    return false;
  }

  search(search: Search): void {
    const { box } = search.filter;
    const segments = box
      ? this.#segments.filter(({ summary }) => boxesOverlap(box, summary.box))
      : this.#segments;
    search.plan.segments = this.#segments.length;
    // Fresh rows are mostly the newest, and the sooner a page fills the more can be skipped.
    if (search.isDescending) search.scan(this.#fresh);
    for (const segment of search.reachable(segments, ({ summary }) => summary)) {
      search.plan.segmentsRead++;
      segment.search(search);
    }
    if (!search.isDescending) search.scan(this.#fresh);
  }

  /** Seals the fresh rows. They stay as they are until the caller's transaction commits. */
  save(): void {
    if (this.#fresh.rowCount === 0) return;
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
    for (const segment of merged) segment.delete();
    this.#storage.afterCommit(() => {
      this.#replaceSegments(merged, written);
      this.#forgetFresh();
    });
  }

  /** Takes a vehicle's sealed rows out of their blocks, if `isErased` agrees. */
  erase(vehicle: number, isErased: (source: RowSource, row: number) => boolean, onRemoved: OnRemoved): void {
    const emptied = new Set<Segment>();
    for (const segment of this.#segments) {
      let { rowCount } = segment.summary;
      for (const number of new Set(segment.blocksWith(VEHICLE, vehicle))) {
        const block = segment.block(number);
        const kept = rowNumbers(block.rowCount).filter((row) => {
          if (block.value(row, VEHICLE) !== vehicle || !isErased(block, row)) return true;
          onRemoved(block, row);
          return false;
        });
        if (kept.length < block.rowCount)
          segment.replaceBlock(number, new Rows(this.#fresh.width).copy(block, kept));
        rowCount -= block.rowCount - kept.length;
      }
      if (rowCount === 0) emptied.add(segment);
      else if (rowCount < segment.summary.rowCount) segment.setRowCount(rowCount);
    }
    for (const segment of emptied) segment.delete();
    this.#storage.afterCommit(() => this.#replaceSegments(emptied, []));
  }

  /** Deletes some of the segments that were over before a time, and says whether it found any. */
  dropBefore(timeMs: number, maxSegments: number, onRemoved: OnRemoved): boolean {
    const expired = this.#segments.filter(({ summary }) => summary.endMs < timeMs).slice(0, maxSegments);
    for (const segment of expired) {
      for (const block of segment.blocks())
        for (let row = 0; row < block.rowCount; row++) onRemoved(block, row);
      segment.delete();
    }
    this.#storage.afterCommit(() => this.#replaceSegments(new Set(expired), []));
    return expired.length > 0;
  }

  #write(bucket: number, numbers: Uint32Array, partners: Segment[]): Segment {
    if (partners.length === 0) return writeSegment(this.#storage, this.#layout, bucket, this.#fresh, numbers);
    const rows = new Rows(this.#fresh.width);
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
    this.#freshTextLength = 0;
  }

  #replaceSegments(removed: Set<Segment>, added: Segment[]): void {
    this.#segments = this.#segments.filter((segment) => !removed.has(segment)).concat(added);
    this.#segmentsByPeriod.clear();
  }

  /** Worked out when first needed after a change. No segment spans more than a day. */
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
 * Which of a bucket's small segments, newest first, to merge with some new rows. Each grows by at least half,
 * so a row is rewritten only a few times however often a quiet server seals.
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
