import type { Logger } from 'pino';
import { TOPICS, type Topic } from '../../../schemas/topics.ts';
import type { EmbeddedLog } from './embedded-log.ts';
import type { GroupCommit } from './group-commit.ts';
import type { StoredRecord } from './storage-writes.ts';

/** Whichever comes first. They bound the log's size, and what a restart has to read again. */
const DUE_AFTER = { weight: 300_000, records: 30_000, bytes: 64 * 1024 * 1024, ms: 60_000 };
const SCRUB_DELAY_MS = 2000;
const RETRY_DELAY_MS = 5000;

export interface CheckpointParts {
  commits: GroupCommit;
  log: EmbeddedLog;
  history: { checkpoint(): Promise<void> };
  logger: Logger;
}

/**
 * The history is a view of the log: all that it holds can be read again from there. So it is saved only now and then,
 * and only then do its cursors move and the log shrink. After a crash it is refilled from those cursors.
 */
export class Checkpoints {
  /** Why the last checkpoint failed, if it did. */
  problem: string | undefined;
  readonly #parts: CheckpointParts;
  /** What has been appended since the last checkpoint. Each topic's weight is in its own unit. */
  #since = { weights: new Map<Topic, number>(), records: 0, bytes: 0 };
  #scrubs = false;
  #running: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #ageTimer: NodeJS.Timeout | undefined;

  constructor(parts: CheckpointParts) {
    this.#parts = parts;
  }

  noteAppended(topic: Topic, records: readonly StoredRecord[]): void {
    // An inlet is trimmed as it is read, and its ticks alone are no reason for a checkpoint.
    if (TOPICS[topic].inlet) return;
    this.#runWithin(DUE_AFTER.ms);
    const since = this.#since;
    let topicWeight = since.weights.get(topic) ?? 0;
    for (const { weight, value } of records) {
      topicWeight += weight;
      since.records++;
      since.bytes += value?.length ?? 0;
    }
    since.weights.set(topic, topicWeight);
    const isDue =
      topicWeight >= DUE_AFTER.weight || since.records >= DUE_AFTER.records || since.bytes >= DUE_AFTER.bytes;
    if (isDue) this.#schedule(0);
  }

  /** Erased data lingers in the log and the journals until a checkpoint clears it out. */
  scrubSoon(): void {
    this.#scrubs = true;
    this.#schedule(SCRUB_DELAY_MS);
  }

  async finish(): Promise<void> {
    await this.#running;
    await this.#run();
    clearTimeout(this.#timer);
    clearTimeout(this.#ageTimer);
  }

  /** Unlike `#schedule`, this does not keep a checkpoint that falls due from running sooner. */
  #runWithin(delayMs: number): void {
    this.#ageTimer ??= setTimeout(() => this.#schedule(0), delayMs).unref();
  }

  #schedule(delayMs: number): void {
    this.#timer ??= setTimeout(async () => {
      await this.#running;
      this.#timer = undefined;
      this.#running = this.#run();
    }, delayMs).unref();
  }

  async #run(): Promise<void> {
    const { commits, log, history, logger } = this.#parts;
    const scrubs = this.#scrubs;
    this.#scrubs = false;
    this.#since = { weights: new Map(), records: 0, bytes: 0 };
    clearTimeout(this.#ageTimer);
    this.#ageTimer = undefined;
    // Taken first: a view may be saved ahead of its cursor, since reading a record twice changes nothing.
    const cursors = log.viewCursors();
    const endOffsets = log.endOffsets();
    try {
      await history.checkpoint();
      await commits.write({ cursors });
      if (!(await log.clean(endOffsets, scrubs))) {
        clearTimeout(this.#ageTimer);
        this.#ageTimer = undefined;
        this.#runWithin(RETRY_DELAY_MS);
      }
      this.problem = undefined;
    } catch (error) {
      if (!this.problem)
        logger.error({ err: error }, 'A checkpoint failed. Nothing is lost, and it will be tried again');
      this.problem = (error as Error).message;
      this.#scrubs ||= scrubs;
      this.#schedule(RETRY_DELAY_MS);
    }
  }
}
