import type { Topic } from '../../schemas/topics.ts';
import { every } from '../concurrency/every.ts';
import { retryUntilDone } from '../concurrency/retry.ts';
import type { Batch, Stop } from '../ports/log.ts';
import { afterRecovery } from './after-recovery.ts';
import type { Context } from './context.ts';
import { driveBookmarked } from './drive-bookmarked.ts';
import { driveStateful } from './drive-stateful.ts';
import { type Driver, endOf, nudge } from './driver.ts';
import { stageMetrics } from './stage-metrics.ts';
import { decodeAll, type StatelessTopology, type Topology } from './topology.ts';

/** On a cluster, their readers keep their offsets in Redis. They are stateful, or fed by a stage that is. */
const OFFSETS_IN_STORE: readonly Topic[] = ['positions', 'tracks', 'nearby', 'events', 'commands'];
const NUDGE_INTERVAL_MS = 10_000;

/** Runs one stage until it is stopped. A batch that fails is tried again, and never skipped. */
export async function runTopology(topology: Topology, context: Context): Promise<Stop> {
  const logger = context.logger.child({ stage: topology.name });
  const { health } = context;
  const metrics = stageMetrics(context.metrics, topology.name);
  const mayGoBack = context.settings.cluster !== undefined && OFFSETS_IN_STORE.includes(topology.source);
  const drivePlain = mayGoBack ? driveBookmarked : driveStateless;
  const driver = 'open' in topology ? driveStateful(topology, context) : drivePlain(topology, context);
  // One process has the only partition from the start, and live search reads the geofence worker's memory.
  if (!context.settings.cluster) await driver.load?.(0);
  const stopConsuming = await context.runtime.log.consume({
    group: topology.name,
    topic: topology.source,
    feedsView: 'feedsView' in topology && topology.feedsView === true,
    canWait: topology.canWait,
    async handle(batch: Batch, signal: AbortSignal): Promise<number> {
      const stopTimer = metrics.batchSeconds.startTimer();
      health.hold(topology.name, batch.partition);
      const nextOffset = await retryUntilDone(() => driver.handle(batch), {
        signal,
        onFailure(error: unknown, isWorthLogging: boolean): void {
          metrics.failures.inc();
          health.hold(topology.name, batch.partition, (error as Error).message);
          if (isWorthLogging)
            logger.warn({ err: error, partition: batch.partition }, 'A batch failed; retrying');
        },
      }).finally(() => health.release(topology.name, batch.partition));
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
  const stopNudging = mayGoBack
    ? every(NUDGE_INTERVAL_MS, () => nudge(context.runtime.log, topology.source), logger)
    : undefined;
  const stopWatching = mayGoBack
    ? afterRecovery(context, 0, () => nudge(context.runtime.log, topology.source))
    : undefined;
  return async (): Promise<void> => {
    // Not awaited: it may be waiting for a log that is down.
    void stopNudging?.();
    await stopWatching?.();
    await stopAlongside?.();
    await stopConsuming();
  };
}

function driveStateless(topology: StatelessTopology, context: Context): Driver {
  return {
    async handle(batch: Batch): Promise<number> {
      const { partition, records } = batch;
      const confirm = async (): Promise<void> => {
        const cursors = await context.runtime.log.cursors?.(topology.name, topology.source);
        if (cursors && cursors[partition].offset > records[0].offset)
          throw new Error('Another worker has finished this batch');
      };
      await topology.handle({ partition, records: decodeAll(topology, records, context) }, context, confirm);
      return endOf(batch);
    },
    release(): void {},
  };
}
