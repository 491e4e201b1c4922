import { Turns } from '../../../concurrency/turns.ts';
import { Wakeup } from '../../../concurrency/wakeup.ts';
import { type Follower, type Following, LogUnavailable } from '../../../ports/log.ts';
import type { Brokers } from './brokers.ts';
import { type Reading, TopicReader } from './topic-reader.ts';

/** A handler may take any time, but `catchUp` fails when nothing that it waits for arrives in this long. */
const STARVED_MS = 10_000;

/** Reads every partition of a topic outside any group, so the brokers remember nothing of it. */
export async function startFollower(
  brokers: Brokers,
  topic: string,
  following: Omit<Following, 'topic'> & Pick<Reading, 'onLoss'>,
): Promise<Follower> {
  const startOffsets = await findStart(brokers, topic, following.from);
  const progress = new Wakeup();
  let isStopped = false;
  let fedAtMs = 0;
  const turns = new Turns();

  const reader = new TopicReader(brokers, topic, {
    async handle(batch, signal): Promise<number> {
      const nextOffset = batch.records[batch.records.length - 1].offset + 1;
      await turns.run(async () => {
        signal.throwIfAborted();
        await following.handle(batch);
      });
      return nextOffset;
    },
    onLoss: following.onLoss,
    onProgress(): void {
      fedAtMs = Date.now();
      progress.wake();
    },
    reportGap(partition, fromOffset, toOffset): void {
      brokers.logger.warn(
        `Offsets ${fromOffset} to ${toOffset - 1} of ${topic}, partition ${partition}, were deleted or cannot be read.`,
      );
    },
  });
  for (const [partition, offset] of startOffsets.entries())
    if (partition === (following.partition ?? partition)) reader.add(partition, offset);
  reader.resume();

  return {
    startOffsets,
    async catchUp(): Promise<void> {
      const before = [...reader.partitions.values()].map(({ fetchOffset }) => fetchOffset);
      const ends = await brokers.edgeOffsets(topic, 'end');
      const askedAtMs = Date.now();
      for (const [partition, partitionReader] of reader.partitions) {
        // The partition has lost its end, so the offset that has been reached says nothing until that is mended.
        if (ends[partition] < before[partition]) partitionReader.checkedAtMs = 0;
        while (partitionReader.progress < ends[partition] || !partitionReader.isSure) {
          if (isStopped) throw new Error(`Stopped reading ${topic} before its end`);
          if (!partitionReader.isDrained || reader.isThrottled) fedAtMs = Date.now();
          if (Date.now() - Math.max(fedAtMs, askedAtMs) > STARVED_MS)
            throw new LogUnavailable(`Kafka does not send the rest of ${topic}`);
          await progress.wait(STARVED_MS / 4);
        }
      }
    },
    // It does not wait for the handler, which may be the caller, or be stuck on a client that has gone.
    async stop(): Promise<void> {
      isStopped = true;
      void reader.close();
      progress.wake();
    },
  };
}

async function findStart(brokers: Brokers, topic: string, from: Following['from']): Promise<number[]> {
  if (typeof from === 'string') return brokers.edgeOffsets(topic, from);
  const [starts, ends] = await Promise.all([
    brokers.edgeOffsets(topic, 'start'),
    brokers.edgeOffsets(topic, 'end'),
  ]);
  return ends.map((end, partition) => Math.min(end, Math.max(starts[partition] ?? 0, from[partition] ?? 0)));
}
