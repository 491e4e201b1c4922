import { MAX_DOCUMENT_DEPTH } from '../text/json-text.ts';

const MEBIBYTE = 1024 * 1024;

/** A file has no limit of its own, since it is read in pieces. These bound each piece. */
export const FILE_LIMITS = {
  /** One row, line or item: enough for a polygon at the limit of vertices. */
  recordLength: 32 * MEBIBYTE,
  /** KML alone is read whole. */
  kmlLength: 64 * MEBIBYTE,
  nestingDepth: MAX_DOCUMENT_DEPTH,
  rowsAboveHeader: 50,
  rowsToProveDateOrder: 500_000,
} as const;

/** Some records of a file, in order. One that could not be parsed is an `Unreadable`. */
export interface Batch {
  records: unknown[];
  /** Where each record stands in the file, from 1, counted in `unit`s. */
  numbers: number[];
  /** What the format calls a record, such as "row" or "placemark". */
  unit: string;
  /** Set if the records are the points of a recorded track, which need times and name no vehicle. */
  isTrack?: boolean;
  /** A table's records are arrays of cells. With no header, its columns have empty names. */
  header?: string[];
}

export function numbered(records: unknown[], unit: Batch['unit'], before: number): Batch {
  return { records, unit, numbers: records.map((_, index) => before + index + 1) };
}
