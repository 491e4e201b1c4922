import { Refusal } from '../../schemas/refusal.ts';
import { isFenceColumn } from './fence-columns.ts';
import { readBatches } from './read-batches.ts';
import type { Chunks } from './text-chunks.ts';

/** All the records of a file of fences or vehicles. */
export interface RecordsFile {
  records: unknown[];
  header?: string[];
  /** Where a record stands, in words: "row 12". */
  where(index: number): string;
}

export async function readRecordsFile(chunks: Chunks): Promise<RecordsFile> {
  const records: unknown[] = [];
  const numbers: number[] = [];
  let header: string[] | undefined;
  let unit = '';
  for await (const batch of readBatches(chunks, 'fences', { isKnownName: isFenceColumn })) {
    ({ header, unit } = batch);
    for (const record of batch.records) records.push(record);
    for (const number of batch.numbers) numbers.push(number);
  }
  if (records.length === 0) throw new Refusal('invalid', 'the file holds no records');
  return { records, header, where: (index) => `${unit} ${numbers[index]}` };
}
