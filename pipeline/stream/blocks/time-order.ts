import { sortByKey } from '../../collections/radix-sort.ts';
import { rowNumbers } from '../../collections/row-numbers.ts';
import { type PositionBlock, PositionBlockWriter, PositionRow } from './position-block.ts';
import { mendRecordedClocks } from './recorded-clock.ts';

/** Fewer rows are sorted sooner by comparing them. */
const MIN_RADIX_ROWS = 128;

/** The same positions by time; those with one time keep their order of arrival. */
export function inTimeOrder(block: PositionBlock): PositionBlock {
  return eachInTimeOrder(block, [block.rowCount]);
}

/** Mends the clocks that go wrong within a run of rows. It writes to the block. */
export function mendEachRun(block: PositionBlock, runEnds: readonly number[]): PositionBlock {
  const { timeMs, deviceTimeMs, receivedAtMs, latitude, longitude } = block.columns;
  for (const [run, end] of runEnds.entries()) {
    const start = run === 0 ? 0 : runEnds[run - 1];
    if (end - start < 2) continue;
    const mended = mendRecordedClocks({
      timeMs: timeMs.subarray(start, end),
      receivedAtMs: receivedAtMs[start],
      vehicles: () => block.vehicleIds.slice(start, end),
      places: () => ({ latitude: latitude.subarray(start, end), longitude: longitude.subarray(start, end) }),
    });
    for (const [row, mendedMs] of mended)
      [deviceTimeMs[start + row], timeMs[start + row]] = [timeMs[start + row], mendedMs];
  }
  return block;
}

/** Sorts each run of rows by itself, so that the result does not depend on how records were batched. */
export function eachInTimeOrder(block: PositionBlock, runEnds: readonly number[]): PositionBlock {
  let order: Uint32Array | undefined;
  let start = 0;
  for (const end of runEnds) {
    const rows = end - start > 1 ? rowsByTime(block.columns.timeMs.subarray(start, end)) : undefined;
    if (rows) {
      order ??= rowNumbers(block.rowCount);
      for (let place = 0; place < rows.length; place++) order[start + place] = start + rows[place];
    }
    start = end;
  }
  if (!order) return block;
  const writer = new PositionBlockWriter(block.rowCount);
  const position = new PositionRow();
  for (const row of order) writer.add(position.read(block, row));
  return writer.finish();
}

/** Row numbers in a stable order by time, or undefined if the rows already are in order. */
export function rowsByTime(timeMs: Float64Array): Uint32Array | undefined {
  let earliest = timeMs[0];
  let latest = timeMs[0];
  let isOrdered = true;
  for (let row = 1; row < timeMs.length; row++) {
    if (timeMs[row] < latest) isOrdered = false;
    else latest = timeMs[row];
    if (timeMs[row] < earliest) earliest = timeMs[row];
  }
  if (isOrdered) return undefined;
  const rows = rowNumbers(timeMs.length);
  if (rows.length < MIN_RADIX_ROWS) return rows.sort((a, b) => timeMs[a] - timeMs[b] || a - b);
  // Times are whole numbers. They are sorted by their low 32 bits, and then by the high ones if those differ.
  const byLow = sortByKey(
    rows.map((row) => timeMs[row] - earliest),
    rows,
  )[1];
  if (latest - earliest < 2 ** 32) return byLow;
  return sortByKey(
    byLow.map((row) => (timeMs[row] - earliest) / 2 ** 32),
    byLow,
  )[1];
}
