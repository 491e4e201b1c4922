import type { LogRecord } from '../ports/log.ts';

/**
 * Goes with a saved offset. Brokers that lose the end of a log give its offsets to new records, so an offset alone cannot
 * tell what has been read. A record that was written after those read has a later leader's epoch, or a later time.
 * Both are needed: writers' clocks may be wrong, and brokers that are restored from a copy repeat their epochs.
 */
export interface ReadMark {
  epoch: number;
  timeMs: number;
}

type Written = Pick<LogRecord, 'epoch' | 'timeMs'>;

/** The mark once these records, which follow those that `mark` stands for, have been read too. */
export function markAfter(records: readonly Written[], mark: ReadMark | undefined): ReadMark {
  return {
    epoch: records.at(-1)?.epoch ?? mark?.epoch ?? 0,
    timeMs: records.reduce((latestMs, { timeMs }) => Math.max(latestMs, timeMs), mark?.timeMs ?? 0),
  };
}

/** True of no record that the mark stands for. If such a record lies before the saved offset, its offset was reused. */
export function isAfterMark({ epoch = 0, timeMs }: Written, mark: ReadMark): boolean {
  return epoch > mark.epoch || timeMs > mark.timeMs;
}
