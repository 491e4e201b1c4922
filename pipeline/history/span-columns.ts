import type { Visit } from '../../schemas/alert.ts';
import type { Gap } from '../../schemas/records/gaps.ts';
import { sortByKey } from '../collections/radix-sort.ts';
import { rowNumbers } from '../collections/row-numbers.ts';

export type VisitedFence = Pick<Visit, 'fenceId' | 'fenceName' | 'fenceOwner'>;

/** Visits, trips or stops in no order, with no object for each. A report reads hundreds of thousands. */
export interface SpanColumns {
  startMs: Float64Array;
  /** Infinity while a span is open. */
  endMs: Float64Array;
  vehicles: Listed<string>;
  /** By row, for the few visits that have any. */
  gaps: Map<number, Gap[]>;
  // Each of the others is there only if the query asks for it.
  fences?: Listed<VisitedFence>;
  /** Zero while a span is open. */
  totals?: Float64Array;
  /** A query with an area asks for these. */
  places?: { latitude: Float64Array; longitude: Float64Array };
}

/** Whole visits that a store has added up. One fence may have several sums, as when it was renamed. */
export interface FenceSum {
  fence: VisitedFence;
  visits: number;
  durationMs: number;
  latestStartMs: number;
}

/** For each row, a place in a list of values. The list may have the same value twice. */
export interface Listed<Value> {
  numbers: Uint32Array;
  values: Value[];
}

/** The rows from the earliest to the latest. */
export function inOrderOfTime(timesMs: Float64Array): Uint32Array {
  const sortBy = (rows: Uint32Array, unitMs: number): Uint32Array => {
    const keys = new Uint32Array(rows.length);
    for (let place = 0; place < rows.length; place++) keys[place] = timesMs[rows[place]] / unitMs;
    return sortByKey(keys, rows)[1];
  };
  // A time takes more than 32 bits, so its low half is sorted first, and then its high half.
  return sortBy(sortBy(rowNumbers(timesMs.length), 1), 2 ** 32);
}

export function openRows({ endMs }: SpanColumns): number[] {
  const rows: number[] = [];
  for (let row = endMs.indexOf(Infinity); row >= 0; row = endMs.indexOf(Infinity, row + 1)) rows.push(row);
  return rows;
}

export function valueAt<Value>({ numbers, values }: Listed<Value>, row: number): Value {
  return values[numbers[row]];
}
