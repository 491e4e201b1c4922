import type { Mapping } from '../../schemas/mapping.ts';
import { MAX_DOCUMENT_DEPTH } from '../text/json-text.ts';

const MEBIBYTE = 1024 * 1024;

/** A file has no limit of its own, since it is read in pieces. These bound each piece. */
export const FILE_LIMITS = {
  /** One row, line or item: enough for a polygon at the limit of vertices. */
  recordLength: 32 * MEBIBYTE,
  /** KML is read whole for its fences. */
  kmlLength: 64 * MEBIBYTE,
  /** What has to be in memory at once: a `.shp`, a packed workbook, a row group of Parquet, an archive on standard input. */
  wholeBytes: 1024 * MEBIBYTE,
  /** Real tracks unpack to 5 to 30 times their size, and a bomb to 1,000 times. */
  packingRatio: 200,
  gzipFreeBytes: MEBIBYTE,
  /** A Shapefile's table is mostly padding, which packs as well as a bomb does. */
  zipFreeBytes: 64 * MEBIBYTE,
  archiveMembers: 10_000,
  sheetRows: 2 ** 20,
  nestingDepth: MAX_DOCUMENT_DEPTH,
  rowsAboveHeader: 200,
  rowsToProveDateOrder: 500_000,
} as const;

/** For formats that give more at once than should be worked on at once. */
export const BATCH_RECORDS = 2000;

/** Lists of vehicles are read as fences are. */
export type Content = 'positions' | 'fences';

export interface ReadOptions {
  content: Content;
  /** Whether a column's name is one that the caller looks for. The row with most of them is the header. */
  isKnownName(name: string): boolean;
  mapping?: Mapping;
  /** Is told what the user should know, as a sentence that starts in lower case. */
  warn(sentence: string): void;
  /** The file's own `layer`, for the readers of text. */
  layer?: string;
  /** The KML members of the KMZ that is being read. */
  kmlFilesInArchive?: string[];
}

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
