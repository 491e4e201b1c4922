import type { Counts } from '../../pipeline/ports/history.ts';
import type { Columns, Row } from './columns.ts';
import type { Fields } from './fields.ts';

/**
 * Raised only when this code would misread what a later version writes, such as a column with a new meaning or
 * a new choice in a list. A new column needs no new version.
 */
export const RECORD_FORMAT = 2;

/**
 * All that Fenceline knows about one kind of stored record. Blocks, both stores, the JSON, CSV, retention and
 * erasure work from this alone. docs/storage.md explains it with an example.
 */
export interface RecordType<OwnRow extends Row = Row, Item = unknown> {
  /** Blocks and the embedded history store this name. */
  name: string;
  /** The name of its Elasticsearch indices, if that differs. */
  index?: string;
  columns: Columns;
  Row: new () => OwnRow;
  /** Rows are the same record if they agree in vehicle, time, fence and these columns. */
  identity: readonly string[];
  /** Must be equal exactly for rows that are the same record. */
  id(row: OwnRow): string;
  /** Whether ids can come from outside, and so be any text of any length. */
  hasForeignIds?: boolean;
  /** The names behind the column `typeNumber`. */
  types?: readonly string[];

  /** What users see, in order, and what Elasticsearch indexes. */
  fields: Fields<OwnRow, Item>;
  /** The field that shows the column `timeMs`. */
  timeField: string;
  /** The column that orders a vehicle's rows with one time. */
  order?: string;
  /** Does the same in Elasticsearch. Users see these fields only there. */
  orderFields?: Fields<OwnRow>;
  /** For a record that shows no id: orders what is still tied in the embedded history. By default the id does. */
  tieBreak?(row: OwnRow): string;

  /** The topic on which an erasure comes after all of the vehicle's rows. */
  erasedOn: 'tracks' | 'events';
  /** The totals in the status that count all its rows, or those with the flag that is named. */
  counts?: readonly { total: keyof Counts; flag?: string }[];
  /** Another record whose rows imply rows of this one. `fill` says whether the given row does. */
  source?: { record: RecordType; fill(row: OwnRow, given: Row): boolean };
}

export function checkFormat(format: number, subject: string): void {
  if (format <= RECORD_FORMAT) return;
  throw new Error(
    `${subject} was written by a newer Fenceline, in format ${format}. This one reads formats up to ` +
      `${RECORD_FORMAT}: upgrade it.`,
  );
}
