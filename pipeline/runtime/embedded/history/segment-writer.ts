import { sortByKey } from '../../../collections/radix-sort.ts';
import type { Curve } from './curves.ts';
import { PostingsWriter } from './postings.ts';
import { LATITUDE, LONGITUDE, Rows, TIME } from './rows.ts';
import { type Bounds, PARTS_PER_RUN, PARTS_PER_SEGMENT, Segment, type Summary } from './segment.ts';
import type { HistoryStorage } from './storage.ts';
import { BlockPacker } from './stored-block.ts';
import { ABSENT, type TableLayout } from './table-layout.ts';

/** Makes a block larger than a page of the file. SQLite packs large values tightly, but gives a middling one a whole page. */
export const BLOCK_ROWS = 1024;
const DIRECTORY_SCALES = [1, 1, 1, 1, 1];
/** Bounds are rounded outwards to this many parts of a degree, so that they never hold an erased vehicle's exact place. */
const BOX_STEPS = 100;

/** Writes the listed rows as a segment, within the caller's transaction. */
export function writeSegment(
  storage: HistoryStorage,
  layout: TableLayout,
  bucket: number,
  rows: Rows,
  numbers: Uint32Array,
): Segment {
  const id = storage.run("INSERT INTO segments (kind, summary) VALUES (?, '')", layout.record.name).lastId;
  const firstPart = id * PARTS_PER_SEGMENT;
  const bounds = boundsOf(rows, numbers, layout.end);
  const [keys, sorted] = sortAlong(layout.curve(bounds), rows, numbers);
  // The texts of alerts and visits are most of their size. Positions are too many to spend the time on.
  const packer = new BlockPacker(layout.scales, layout.fenceText !== ABSENT);
  const indexed = layout.written.indexed.map((name) => layout.numbers.indexOf(name));
  const postings = indexed.map(() => new PostingsWriter(numbers.length));
  const directory = new Rows(DIRECTORY_SCALES.length, 0);
  const entry = directory.newRow();
  let byteCount = 0;
  for (let block = 0; block * BLOCK_ROWS < sorted.length; block++) {
    const start = block * BLOCK_ROWS;
    const end = Math.min(sorted.length, start + BLOCK_ROWS);
    const bytes = packer.pack(rows, sorted.subarray(start, end));
    storage.writePart(firstPart + 1 + block, bytes);
    byteCount += bytes.length;
    const { columns } = packer;
    entry.values.set([keys[start], keys[end - 1], ...spanOf(columns[TIME], columns[layout.end])]);
    directory.set(block, entry);
    for (const [run, column] of indexed.entries()) postings[run].add(block, columns[column]);
  }
  storage.writePart(firstPart, new BlockPacker(DIRECTORY_SCALES).pack(directory));

  const pageCounts = postings.map((writer, run) => {
    const pages = writer.finish();
    for (const [page, bytes] of pages.entries()) {
      if (bytes.length > 0) storage.writePart(firstPart + (run + 1) * PARTS_PER_RUN + page, bytes);
    }
    return pages.length;
  });
  const summary: Summary = {
    ...bounds,
    bucket,
    rowCount: numbers.length,
    byteCount,
    pageCounts,
    columns: layout.written,
  };
  storage.run('UPDATE segments SET summary = ? WHERE id = ?', JSON.stringify(summary), id);
  return new Segment(storage, layout, id, summary);
}

function sortAlong(curve: Curve, { values, width }: Rows, numbers: Uint32Array): [Uint32Array, Uint32Array] {
  const keys = new Uint32Array(numbers.length);
  for (let place = 0; place < keys.length; place++) keys[place] = curve.keyOf(values, numbers[place] * width);
  return sortByKey(keys, numbers.slice());
}

function spanOf(times: Float64Array, ends: Float64Array): number[] {
  let fromMs = Infinity;
  let toMs = -Infinity;
  let endMs = -Infinity;
  for (let row = 0; row < times.length; row++) {
    if (times[row] < fromMs) fromMs = times[row];
    if (times[row] > toMs) toMs = times[row];
    if (ends[row] > endMs) endMs = ends[row];
  }
  return [fromMs, toMs, endMs];
}

function boundsOf({ values, width }: Rows, numbers: Uint32Array, endColumn: number): Bounds {
  let fromMs = Infinity;
  let toMs = -Infinity;
  let endMs = -Infinity;
  let west = Infinity;
  let south = Infinity;
  let east = -Infinity;
  let north = -Infinity;
  for (let place = 0; place < numbers.length; place++) {
    const start = numbers[place] * width;
    fromMs = Math.min(fromMs, values[start + TIME]);
    toMs = Math.max(toMs, values[start + TIME]);
    endMs = Math.max(endMs, values[start + endColumn]);
    // An alarm can have no place.
    if (Number.isNaN(values[start + LATITUDE])) continue;
    west = Math.min(west, values[start + LONGITUDE]);
    south = Math.min(south, values[start + LATITUDE]);
    east = Math.max(east, values[start + LONGITUDE]);
    north = Math.max(north, values[start + LATITUDE]);
  }
  const box = { west: below(west), south: below(south), east: -below(-east), north: -below(-north) };
  return { fromMs, toMs, endMs, box };
}

function below(degrees: number): number {
  return (Math.floor(degrees * BOX_STEPS) - 1) / BOX_STEPS;
}
