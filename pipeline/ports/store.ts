import type { Entries } from '../stream/entries.ts';
import type { ReadMark } from '../stream/read-mark.ts';
import type { OutgoingRecord } from './log.ts';

/** Their rows matter for seconds only, so a cluster does not copy them to Kafka. */
export const TRANSIENT_TABLES: readonly string[] = ['fence-locks', 'stage-faults', 'source-leases'];

/** Workers' state, and small tables that any process can read: SQLite when embedded, Redis on a cluster. */
export interface Store {
  /**
   * Takes over a worker's partition, which voids any earlier claim on it. Publishes what the last commit left
   * unpublished, then passes the saved state to `restore` in chunks. A key may come more than once: the last counts.
   */
  claim(worker: string, partition: number, restore: (entries: Entries) => void): Promise<Claim>;
  get(table: string, keys: readonly string[]): Promise<(string | undefined)[]>;
  /** Rows in the order of their keys' UTF-8 bytes. */
  scan(table: string, range: RowRange): Promise<Row[]>;
  /** Applies all of the changes, or returns false and applies none if one's `expected` does not hold. */
  write(changes: readonly RowChange[]): Promise<boolean>;
  /**
   * Present where the store can lose data. Calls the listener whenever that may have happened and the store is whole
   * again, until the returned function is called. Workers' state may then be older than it was, and jobs may be gone.
   */
  onRecovery?(listener: () => void): () => void;
}

export interface Claim {
  /** The input offset that the saved state has reached; undefined if nothing is saved. */
  readonly nextOffset: number | undefined;
  /** What was saved with that offset, where the log can lose its end. */
  readonly mark?: ReadMark;
  /**
   * Saves the step whole or not at all, then publishes its outputs. False means that the claim is void: another
   * worker took the partition, or the store lost a commit. After false or an error, claim again.
   */
  commit(step: Step, nextOffset: number, mark?: ReadMark): Promise<boolean>;
}

/** All that follows from one batch. */
export interface Step {
  /** Changes to the worker's private state. */
  entries: Entries;
  /** Set when vehicles' rows are among the entries. A cluster files those where `Cells` finds them, in the same commit. */
  holdsVehicles?: boolean;
  /** Set when reading the input again would not give the same step. A cluster then logs the state before it publishes. */
  isUnrepeatable?: boolean;
  rows?: readonly Omit<RowChange, 'expected'>[];
  outputs: readonly OutgoingRecord[];
}

export interface Row {
  key: string;
  value: string;
}

export interface RowChange {
  table: string;
  key: string;
  /** Null deletes the row. */
  value: string | null;
  /** What the row must hold now; null if it must not exist. */
  expected?: string | null;
}

export interface RowRange {
  /** Only keys that start with this. */
  prefix: string;
  /** Only keys past this one, in the direction of the scan. */
  after?: string;
  descending?: boolean;
  limit: number;
}
