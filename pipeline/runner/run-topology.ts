import type { Batch, Stop } from '../ports/log.ts';
import type { Claim } from '../ports/store.ts';
import type { Context } from './context.ts';
import { retryUntilDone } from './retry.ts';
import { stageMetrics } from './stage-metrics.ts';
import type { Machine, StatefulTopology, StatelessTopology, Topology } from './topology.ts';

/** Takes a batch and resolves to the offset to read next. */
interface Driver {
  handle(batch: Batch): Promise<number>;
  release(partition: number): void;
}

/** Runs one stage until it is stopped. A batch that fails is tried again, and never skipped. */
export async function runTopology(topology: Topology, context: Context): Promise<Stop> {
  const logger = context.logger.child({ stage: topology.name });
  const metrics = stageMetrics(context.metrics, topology.name);
  const driver = 'open' in topology ? driveStateful(topology, context) : driveStateless(topology, context);
  const stopConsuming = await context.runtime.log.consume({
    group: topology.name,
    topic: topology.source,
    feedsView: 'feedsView' in topology && topology.feedsView === true,
    async handle(batch: Batch, signal: AbortSignal): Promise<number> {
      const stopTimer = metrics.batchSeconds.startTimer();
      const nextOffset = await retryUntilDone(() => driver.handle(batch), {
        signal,
        onFailure(error: unknown, isWorthLogging: boolean): void {
          metrics.failures.inc();
          if (isWorthLogging)
            logger.warn({ err: error, partition: batch.partition }, 'A batch failed; retrying');
        },
      });
      stopTimer();
      metrics.records.inc(batch.records.length);
      return nextOffset;
    },
    release: driver.release,
    reportGap(partition: number, fromOffset: number, toOffset: number): void {
      metrics.lostRecords.inc(toOffset - fromOffset);
      logger.error(
        { partition, fromOffset, toOffset },
        'Records were passed over: they were deleted before they were read, or cannot be read',
      );
    },
  });
  const stopAlongside = await topology.alongside?.(context);
  return async (): Promise<void> => {
    await stopAlongside?.();
    await stopConsuming();
  };
}

function driveStateless(topology: StatelessTopology, context: Context): Driver {
  return {
    async handle(batch: Batch): Promise<number> {
      await topology.handle(batch, context);
      return endOf(batch);
    },
    release(): void {},
  };
}

interface Held {
  machine: Machine;
  claim: Claim;
  nextOffset: number | undefined;
  hasSought: boolean;
}

function driveStateful(topology: StatefulTopology, context: Context): Driver {
  const partitions = new Map<number, Held>();

  async function load(partition: number): Promise<Held> {
    const machine = topology.open(context, partition);
    const claim = await context.runtime.store.claim(topology.name, partition, (entries) =>
      machine.restore(entries),
    );
    return { machine, claim, nextOffset: claim.nextOffset, hasSought: false };
  }

  async function advance(held: Held, batch: Batch): Promise<number> {
    const nextOffset = held.nextOffset ?? 0;
    // The store is behind the log's own cursor: it lost commits. If going back brings nothing, those records are gone.
    if (held.nextOffset !== undefined && nextOffset < batch.records[0].offset && !held.hasSought) {
      held.hasSought = true;
      return nextOffset;
    }
    const records = batch.records.filter((record) => record.offset >= nextOffset);
    if (records.length === 0) return endOf(batch);
    await context.syncCatalogue();
    await held.machine.prefetch?.(records, Date.now());
    const isCommitted = await held.claim.commit(held.machine.decide(records, Date.now()), endOf(batch));
    if (!isCommitted) throw new Error('Another worker took this partition, or the store lost a commit');
    held.nextOffset = endOf(batch);
    held.hasSought = false;
    return held.nextOffset;
  }

  return {
    async handle(batch: Batch): Promise<number> {
      const held = partitions.get(batch.partition) ?? (await load(batch.partition));
      // After a failure its memory may be ahead of the store, so it is kept only on success.
      partitions.delete(batch.partition);
      const nextOffset = await advance(held, batch);
      partitions.set(batch.partition, held);
      return nextOffset;
    },
    release: (partition: number): void => void partitions.delete(partition),
  };
}

function endOf({ records }: Batch): number {
  return records[records.length - 1].offset + 1;
}
