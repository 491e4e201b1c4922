import type { Batch, LogRecord, Stop } from '../ports/log.ts';
import type { Step } from '../ports/store.ts';
import type { Context, StageOutline } from './context.ts';
import type { Entries } from './entries.ts';

/** One stage of the pipeline, as a plain value that the runner drives on either runtime. */
export type Topology = StatefulTopology | StatelessTopology;

interface Worker extends StageOutline {
  /** Set when it is off the way from a position to its alert, and so may take fewer and larger batches under load. */
  readonly canWait?: boolean;
  /** Starts timers or job workers that run for as long as the stage does. */
  alongside?(context: Context): Promise<Stop>;
}

/** Its state, its progress and its outputs are committed together, so each record takes effect once. */
export interface StatefulTopology extends Worker {
  /** Makes the empty state of a partition. After any failure the runner drops it and makes another. */
  open(context: Context, partition: number): Machine;
}

export interface Machine {
  /** Takes saved state, in chunks, before the first batch. An empty value is a deleted key. */
  restore(entries: Entries): void;
  /** Called once all of the saved state has been restored. */
  start?(): void;
  /** Reads whatever `decide` will need from outside. */
  prefetch?(records: readonly LogRecord[], nowMs: number): Promise<void>;
  /** Synchronous, with no effect but on its own memory. The catalogue is up to date when it is called. */
  decide(records: readonly LogRecord[], nowMs: number): Step;
}

/** It may see a batch again after a failure or a restart, so all that it does must be safe to repeat. */
export interface StatelessTopology extends Worker {
  /** Set when it writes to the history. */
  readonly feedsView?: boolean;
  /** A rejection fails the batch, which is retried until it passes: set bad records aside instead. */
  handle(batch: Batch, context: Context): Promise<void>;
}
