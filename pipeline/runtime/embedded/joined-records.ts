import type { Topic } from '../../../schemas/topics.ts';
import type { StoredRecord } from './storage-writes.ts';

export type RecordOutline = [
  offset: number,
  weight: number,
  timeMs: number,
  key: string | null,
  size: number | null,
];

/** Records as they leave the storage thread. An object and a buffer for each would take longer than using them does. */
export interface JoinedRecords {
  /** A JSON list of `RecordOutline`. */
  outlines: string;
  /** End to end. */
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
