import { packBlock } from './block.ts';
import type { Layout } from './layouts.ts';
import { packPostings } from './postings.ts';
import { sortByKey } from './radix-sort.ts';
import { LATITUDE, LONGITUDE, Row, Rows, rowNumbers, TIME } from './rows.ts';
import { type Bounds, PARTS_PER_RUN, PARTS_PER_SEGMENT, Segment, type Summary } from './segment.ts';
import type { Storage } from './storage.ts';

/** Enough to overflow a page of the file. SQLite fills overflow pages, but would give a smaller block a page alone. */
export const BLOCK_ROWS = 1024;
const DIRECTORY_SCALES = [1, 1, 1, 1, 1];
/** Bounds are rounded outwards to this many parts of a degree, so that none keeps an erased coordinate. */
const BOX_STEPS = 100;

/** Writes the listed rows as a segment, within the caller's transaction. */
export function writeSegment(
  storage: Storage,
  layout: Layout,
  bucket: number,
  rows: Rows,
  numbers: Uint32Array,
): Segment {
  const id = storage.run("INSERT INTO segments (kind, summary) VALUES (?, '')", layout.name).lastId;
  const firstPart = id * PARTS_PER_SEGMENT;
  const bounds = boundsOf(rows, numbers, layout.endColumn);
  const curve = layout.curve(bounds);
  const keys = new Uint32Array(numbers.length);
  for (let place = 0; place < keys.length; place++)
    keys[place] = curve.keyOf(rows.values, numbers[place] * rows.width);
  const order = sortByKey(keys);
  const sorted = new Uint32Array(order.length);
  for (let place = 0; place < order.length; place++) sorted[place] = numbers[order[place]];

  const blocks: Uint32Array[] = [];
  const directory = new Rows(DIRECTORY_SCALES.length);
  const entry = new Row(directory.width);
  let byteCount = 0;
  for (let start = 0; start < sorted.length; start += BLOCK_ROWS) {
    const block = sorted.subarray(start, start + BLOCK_ROWS);
    const { fromMs, toMs, endMs } = boundsOf(rows, block, layout.endColumn);
    entry.values.set([keys[order[start]], keys[order[start + block.length - 1]], fromMs, toMs, endMs]);
    directory.set(blocks.length, entry);
    const bytes = packBlock(rows, block, layout.scales);
    storage.writePart(firstPart + blocks.push(block), bytes);
    byteCount += bytes.length;
  }
  storage.writePart(firstPart, packBlock(directory, rowNumbers(blocks.length), DIRECTORY_SCALES));

  const pageCounts = layout.indexed.map((column, run) => {
    const pages = packPostings(rows, blocks, column);
    for (const [page, bytes] of pages.entries()) {
      if (bytes.length > 0) storage.writePart(firstPart + (run + 1) * PARTS_PER_RUN + page, bytes);
    }
    return pages.length;
  });
  const summary: Summary = { ...bounds, bucket, rowCount: numbers.length, byteCount, pageCounts };
  storage.run('UPDATE segments SET summary = ? WHERE id = ?', JSON.stringify(summary), id);
  return new Segment(storage, layout, id, summary);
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
