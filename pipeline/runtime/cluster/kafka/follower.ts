import type { Follower, Following } from '../../../ports/log.ts';
import type { Brokers } from './brokers.ts';
import { Fetcher } from './fetcher.ts';
import { edgeOffsets } from './offsets.ts';
import { PartitionLoop, type Reading } from './partition-loop.ts';
import { Wakeup } from './wakeup.ts';

/** A handler may take any time, but `catchUp` fails when nothing that it waits for arrives in this long. */
const STARVED_MS = 10_000;

/** Reads a topic outside any group, on one connection to each leader. The broker remembers nothing of it. */
export async function startFollower(
  brokers: Brokers,
  topic: string,
  following: Omit<Following, 'topic'>,
  endOffsets: () => Promise<number[]>,
): Promise<Follower> {
  const startOffsets = await findStart(brokers, topic, following.from, endOffsets);
  const progress = new Wakeup();
  let isStopped = false;
  let fedAtMs = 0;
  let turn: Promise<unknown> = Promise.resolve();

  const reading: Reading = {
    brokers,
    topic,
    fetcher: new Fetcher(brokers, topic),
    async handle(batch, signal): Promise<number> {
      const nextOffset = batch.records[batch.records.length - 1].offset + 1;
      const handled = turn.then(() => {
        signal.throwIfAborted();
        return following.handle(batch);
      });
      turn = handled.catch(() => {});
      await handled;
      return nextOffset;
    },
    onProgress(): void {
      fedAtMs = Date.now();
      progress.wake();
    },
    onLoss(partition, { fromOffset, toOffset, reason }): void {
      if (reason) return;
      brokers.logger.warn(
        `Offsets ${fromOffset} to ${toOffset - 1} of ${topic}, partition ${partition}, were deleted before they were read.`,
      );
    },
  };
  const loops = startOffsets.map((offset, partition) => new PartitionLoop(reading, partition, offset));
  reading.fetcher.add(loops.map(({ feed }) => feed));
  for (const loop of loops) loop.resume();

  return {
    startOffsets,
    async catchUp(): Promise<void> {
      const ends = await endOffsets();
      const askedAtMs = Date.now();
      for (const [partition, loop] of loops.entries()) {
        while (loop.progress < ends[partition]) {
          if (isStopped) throw new Error(`Stopped reading ${topic} before its end`);
          if (!loop.feed.isDrained) fedAtMs = Date.now();
          if (Date.now() - Math.max(fedAtMs, askedAtMs) > STARVED_MS)
            throw new Error(`Kafka does not send the rest of ${topic}`);
          await progress.wait(STARVED_MS / 4);
        }
      }
    },
    // It does not wait for the handler, which may be the caller, or be stuck on a client that has gone.
    async stop(): Promise<void> {
      isStopped = true;
      reading.fetcher.close();
      for (const loop of loops) void loop.stop();
      progress.wake();
    },
  };
}

async function findStart(
  brokers: Brokers,
  topic: string,
  from: Following['from'],
  endOffsets: () => Promise<number[]>,
): Promise<number[]> {
  if (from === 'end') return endOffsets();
  if (from === 'start') return edgeOffsets(brokers, topic, 'start');
  const [starts, ends] = await Promise.all([edgeOffsets(brokers, topic, 'start'), endOffsets()]);
  return ends.map((end, partition) => Math.min(end, Math.max(starts[partition] ?? 0, from[partition] ?? 0)));
}
