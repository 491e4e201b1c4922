import { PUBLIC_TOPICS, type Topic } from '../../schemas/topics.ts';
import type { Batch, LogRecord, Stop } from '../ports/log.ts';
import type { Step } from '../ports/store.ts';
import type { Barrier } from './barriers.ts';
import type { Context, StageOutline } from './context.ts';
import type { Entries } from './entries.ts';

/** A stage's worker, as a plain value that the runner drives on either runtime. */
export type Topology<Message = LogRecord> = StatefulTopology<Message> | StatelessTopology<Message>;
export type StatefulTopology<Message = LogRecord> = Reader<Message> & StatefulWork<Message>;
export type StatelessTopology<Message = LogRecord> = Reader<Message> & StatelessWork<Message>;

/** What follows from the stage and its source. */
interface Reader<Message> extends StageOutline {
  /** Undefined passes the record over. */
  decode(record: LogRecord): Message | undefined;
}

interface Work extends Pick<StageOutline, 'heldCount'> {
  /** The topics that it writes to. The test driver fails a worker that writes to any other. */
  readonly outputs: readonly Topic[];
  /** What it may wait for. The test driver fails a worker that waits for anything else. */
  readonly barriers: readonly Barrier[];
  /** Set when it is off the way from a position to its alert, and so may take fewer and larger batches under load. */
  readonly canWait?: boolean;
  /** Starts timers or job workers that run for as long as the stage does. */
  alongside?(context: Context): Stop | Promise<Stop>;
}

/** Its state, its progress and its outputs are committed together, so each record takes effect once. */
export interface StatefulWork<Message> extends Work {
  /** Makes the empty state of a partition. After any failure the runner drops it and makes another. */
  open(context: Context, partition: number): Machine<Message>;
}

export interface Machine<Message = LogRecord> {
  /** Takes saved state, in chunks, before the first batch. An empty value is a deleted key. */
  restore(entries: Entries): void;
  /** Called once all of the saved state has been restored. */
  start?(): void;
  /** Reads whatever `decide` will need from outside. */
  prefetch?(messages: readonly Message[], nowMs: number): Promise<void>;
  /** Synchronous, with no effect but on its own memory. The catalogue is up to date when it is called. */
  decide(messages: readonly Message[], nowMs: number): Decision;
  /** Called once that step is saved and published. */
  committed?(): void;
}

export interface Decision extends Step {
  /** Set if the batch was too much work for one step. The machine is given its records again from this offset. */
  resumeAt?: number;
}

/** It may see a batch again after a failure or a restart, so all that it does must be safe to repeat. */
export interface StatelessWork<Message> extends Work {
  /** Set when it writes to the history. */
  readonly feedsView?: boolean;
  /** A rejection fails the batch, which is retried until it passes. So set bad records aside, and do not throw. */
  handle(batch: Batch<Message>, context: Context, confirm?: Confirm): Promise<void>;
}

/** Rejects if another worker has taken the batch over, as happens while this one is frozen. Make one call at a time. */
export type Confirm = () => Promise<void>;

/** The messages in some records of the worker's source. */
export function decodeAll(
  topology: Topology,
  records: readonly LogRecord[],
  { logger }: Context,
): LogRecord[] {
  const messages: LogRecord[] = [];
  for (const record of records) {
    const message = topology.decode(record);
    if (message) messages.push(message);
    // Anyone can write to a public topic, even one that is meant for our output.
    else if (topology.source in PUBLIC_TOPICS)
      logger.warn(
        { topic: topology.source, offset: record.offset },
        'Skipped a record that Fenceline did not write',
      );
  }
  return messages;
}
