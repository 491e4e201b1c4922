import { isAfterMark, type ReadMark } from '../../../stream/read-mark.ts';
import type { FetchedMessage } from './kafkajs-patches.ts';

/** When a message was written, as far as a `ReadMark` goes. */
export function writingOf({ batchContext, timestamp }: FetchedMessage): ReadMark {
  return { epoch: batchContext.partitionLeaderEpoch ?? 0, timeMs: Number(timestamp) };
}

/**
 * Where a partition stops being what was read: the first offset from `low` that holds a newer record than the mark, or
 * else `high`. `fetchOne` gives the first message at or after an offset.
 */
export async function findCut(
  low: number,
  high: number,
  mark: ReadMark,
  fetchOne: (offset: number) => Promise<FetchedMessage | undefined>,
): Promise<number> {
  let cut = high;
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    const message = await fetchOne(middle);
    if (message && !isAfterMark(writingOf(message), mark)) low = Number(message.offset) + 1;
    else {
      high = middle;
      // Compaction leaves holes, which are no loss.
      if (message) cut = Math.min(cut, Number(message.offset));
    }
  }
  return cut;
}
