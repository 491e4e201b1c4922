import { setTimeout as sleep } from 'node:timers/promises';
import type { Brokers } from './brokers.ts';
import { exchange } from './protocol.ts';

const TIMESTAMP_OF_EDGE = { start: -2, end: -1 };
/** The end is then the high watermark, which counts what waits behind an open transaction. */
const READ_UNCOMMITTED = 0;
/** Long enough for a leader or a coordinator to move. */
const PATIENCE_MS = 3000;
const RETRY_DELAY_MS = 100;

interface OffsetsAnswer {
  responses: { partitions: { partition: number; offset: string }[] }[];
}

/** By partition: the oldest offset that is kept, or the one that the next record will get. */
export function edgeOffsets(
  brokers: Brokers,
  topic: string,
  edge: 'start' | 'end',
  partitions: readonly number[] = brokers.partitionsOf(topic),
): Promise<number[]> {
  const ask = async (): Promise<number[]> => {
    const byLeader = new Map<string, object[]>();
    for (const partition of partitions) {
      const leader = brokers.leaderOf(topic, partition);
      if (!leader) throw brokers.whyLeaderless(topic, partition);
      if (!byLeader.has(leader)) byLeader.set(leader, []);
      byLeader.get(leader)?.push({ partition, timestamp: TIMESTAMP_OF_EDGE[edge] });
    }
    const answers = [...byLeader].map(([leader, wanted]) => {
      const fields = { isolationLevel: READ_UNCOMMITTED, topics: [{ topic, partitions: wanted }] };
      return brokers.ask(leader, exchange<OffsetsAnswer>('ListOffsets', fields));
    });
    return byPartition(await Promise.all(answers));
  };
  return patiently(ask, () => brokers.refreshQuietly());
}

/** By partition: the offset that the group reads next, or -1 if it has committed none. */
export function committedOffsets(brokers: Brokers, groupId: string, topic: string): Promise<number[]> {
  const ask = async (): Promise<number[]> => {
    const partitions = brokers.partitionsOf(topic).map((partition) => ({ partition }));
    const question = exchange<OffsetsAnswer>('OffsetFetch', { groupId, topics: [{ topic, partitions }] });
    return byPartition([await brokers.ask(await brokers.coordinatorOf(groupId), question)]);
  };
  return patiently(ask, () => brokers.forgetCoordinator(groupId));
}

async function patiently<Result>(ask: () => Promise<Result>, lookAgain: () => unknown): Promise<Result> {
  const deadlineMs = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await ask();
    } catch (error) {
      void lookAgain();
      if (Date.now() > deadlineMs) throw error;
      await sleep(RETRY_DELAY_MS);
    }
  }
}

function byPartition(answers: readonly OffsetsAnswer[]): number[] {
  const offsets: number[] = [];
  for (const { partitions } of answers.flatMap(({ responses }) => responses)) {
    for (const { partition, offset } of partitions) offsets[partition] = Number(offset);
  }
  return offsets;
}
