import type { Dictionary } from '../../pipeline/collections/dictionary.ts';
import { NO_PROFILE, type Profile } from './profile.ts';

/** A column holds one number for each row. */
export interface Column {
  /** What it reads as in data that was written before it was declared. */
  unknown: number;
  /** The factor that usually makes its values whole numbers, which take less room in the history. */
  scale?: number;
  /** If set, the numbers are places in the block's list with this name. */
  list?: string;
  /** The list's one entry when the column is unknown. */
  blank?: string | Profile;
  /** False if the history leaves the column out. With a flag's name, it keeps it in the rows with that flag. */
  stored?: false | string;
}

/**
 * Columns by name. The names are stored, so they never change. Every record has `timeMs` and `profileNumber`.
 * The stores also give a meaning to these, where a record has them:
 *
 * - `latitude` and `longitude`, `typeNumber`, `fenceNumber` and `attributesNumber` are what searches filter by.
 * - `endMs` makes the record a span of time. It is Infinity while the span is open.
 * - `revision` lets a row replace the same record with a lower revision. With `removed` set, it only deletes that.
 */
export type Columns = Record<string, Column>;

export const NUMBER: Column = { unknown: Number.NaN };
export const DEGREES: Column = { unknown: Number.NaN, scale: 1e7 };
export const TENTHS: Column = { unknown: Number.NaN, scale: 10 };
export const HUNDREDTHS: Column = { unknown: Number.NaN, scale: 100 };
/** A count, or a place in a fixed list of choices. Such a list may only grow at its end. */
export const WHOLE: Column = { unknown: 0 };
/** 1 or 0. */
export const FLAG: Column = { unknown: 0 };
export const PROFILE = { unknown: 0, list: 'profiles', blank: NO_PROFILE } as const;
/** Counts from 1, as Elasticsearch's versions do. */
export const REVISION: Column = { unknown: 1 };
export const REMOVED: Column = { ...FLAG, stored: false };

export function textColumn<List extends string>(list: List): Column & { list: List; blank: string } {
  return { unknown: 0, list, blank: '' };
}

/** The type of each list's entries, by the list's name. */
type Entries<Own extends Columns> = {
  [Name in keyof Own as Own[Name] extends { list: infer List extends string }
    ? List
    : never]: Own[Name]['blank'];
};

/** Rows in columns, as they travel between workers. */
export type Block<Own extends Columns = Columns> = {
  rowCount: number;
  vehicleIds: string[];
  columns: Record<keyof Own, Float64Array>;
} & { [List in keyof Entries<Own>]: Entries<Own>[List][] };

/** A block that is being written. */
export interface BlockDraft<Own extends Columns = Columns> {
  readonly columns: Record<keyof Own, Float64Array>;
  readonly lists: { [List in keyof Entries<Own>]: Dictionary<Entries<Own>[List]> };
}

/**
 * One record in memory. Hot loops refill a single row, so nothing may keep a reference to it.
 * `read` and `write` spell out each column, because a loop over the columns' names is several times slower.
 */
export interface Row {
  vehicleId: string;
  timeMs: number;
  profile: Profile;
  read(block: Block, row: number): this;
  write(draft: BlockDraft, row: number): void;
}

/** One of a block's lists, for code that serves every record. */
export function listOf<Entry = string>(block: Block, list: string): Entry[] {
  return (block as unknown as Record<string, Entry[]>)[list];
}
