import type { Topic } from '../../schemas/topics.ts';
import type { Batch, Log } from '../ports/log.ts';
import { isAfterMark, type ReadMark } from './read-mark.ts';

/** Takes a batch and resolves to the offset to read next. */
export interface Driver {
  /** Loads a partition's state ahead of its first batch. */
  load?(partition: number): Promise<void>;
  handle(batch: Batch): Promise<number>;
  release(partition: number): void;
}

/** How far the store says that a partition has been read. */
export interface Progress {
  nextOffset: number | undefined;
  mark: ReadMark | undefined;
  hasSought: boolean;
}

/** Moves the progress back to the first record that is new, though its offset has been read: the log lost its end. */
export function noticeReusedOffsets(
  progress: Progress,
  { partition, records }: Batch,
  log: Log,
  topic: Topic,
): void {
  const { nextOffset = 0, mark } = progress;
  if (!mark || records[0].offset >= nextOffset) return;
  const reused = records.find((record) => record.offset < nextOffset && isAfterMark(record, mark));
  if (!reused) return;
  log.reportLoss?.(topic, { partition, fromOffset: reused.offset, toOffset: nextOffset });
  progress.nextOffset = reused.offset;
}

/**
 * Whether to go back, because the store is behind the log's own cursor: it lost commits. If going back brings nothing,
 * those records are gone, so it is tried once.
 */
export function seekBack(progress: Progress, { records }: Batch): boolean {
  const isBehind = progress.nextOffset !== undefined && progress.nextOffset < records[0].offset;
  if (!isBehind || progress.hasSought) return false;
  progress.hasSought = true;
  return true;
}

export function endOf({ records }: Batch): number {
  return records[records.length - 1].offset + 1;
}

/** A stage learns at its next batch that its saved offset has gone back, so an idle one is sent an empty record. */
export function nudge(log: Pick<Log, 'append' | 'partitionCount'>, topic: Topic): Promise<void> {
  const length = log.partitionCount(topic);
  return log.append(Array.from({ length }, (_, partition) => ({ topic, partition, value: null })));
}
