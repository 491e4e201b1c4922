import type { LogRecord } from '../../../ports/log.ts';
import type { FetchedMessage } from './kafkajs-patches.ts';

/** One partition's part of the answer that kafkajs gives to a fetch. */
export interface FetchedPartition {
  partition: number;
  lastStableOffset: string;
  abortedTransactions: { producerId: string; firstOffset: string }[];
  messages: FetchedMessage[];
}

export interface KafkaRecord extends LogRecord {
  /** Set if it was written in parts. */
  partNames?: string[];
}

/** The records from that offset on. A broker also sends transactions' markers and aborted records, which are not data. */
export function committedRecords(
  { messages, abortedTransactions }: FetchedPartition,
  fromOffset: number,
): KafkaRecord[] {
  const upcoming = abortedTransactions.toSorted((a, b) => Number(b.firstOffset) - Number(a.firstOffset));
  const abortingProducers = new Set<string | undefined>();
  const records: KafkaRecord[] = [];
  for (const {
    key,
    value,
    timestamp,
    isControlRecord,
    batchContext,
    partNames,
    offset: offsetText,
  } of messages) {
    const offset = Number(offsetText);
    while (upcoming.length > 0 && Number(upcoming[upcoming.length - 1].firstOffset) <= offset)
      abortingProducers.add(upcoming.pop()?.producerId);
    if (batchContext.isControlBatch) abortingProducers.delete(batchContext.producerId);
    const isAborted = batchContext.inTransaction && abortingProducers.has(batchContext.producerId);
    if (offset >= fromOffset && !isControlRecord && !isAborted)
      records.push({
        offset,
        key: key?.toString() ?? null,
        value,
        timeMs: Number(timestamp),
        epoch: batchContext.partitionLeaderEpoch,
        partNames,
      });
  }
  return records;
}
