import type { Topic } from '../../../schemas/topics.ts';
import type { StoredRecord } from './storage-writes.ts';

export type RecordOutline = [
  offset: number,
  weight: number,
  timeMs: number,
  key: string | null,
  size: number | null,
];

/**
 * Many records packed into one string and one buffer, to be sent from the storage thread. Copying an object and a
 * buffer for each record between threads would take longer than processing the records.
 */
export interface JoinedRecords {
  /** A JSON list of `RecordOutline`. */
  outlines: string;
  /** The records' values, one after another. */
  values: Uint8Array;
}

export function splitRecords(topic: Topic, { outlines, values }: JoinedRecords): StoredRecord[] {
  let end = 0;
  return JSON.parse(outlines).map(([offset, weight, timeMs, key, size]: RecordOutline): StoredRecord => {
    end += size ?? 0;
    return {
      topic,
      offset,
      key,
      value: size === null ? null : values.subarray(end - size, end),
      timeMs,
      weight,
    };
  });
}
