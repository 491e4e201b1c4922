import { Refusal } from '../../schemas/refusal.ts';
import { FieldRefusal } from '../fences/read-fence-settings.ts';
import { Unreadable } from '../text/json-text.ts';
import { show } from '../text/values.ts';
import type { ReadOptions } from './batch.ts';
import { isFenceColumn } from './fence-columns.ts';
import { mappedFences } from './fence-mapping.ts';
import type { InputFile } from './input-file.ts';
import { readBatches } from './read-batches.ts';

/** All the records of a file of fences or vehicles. */
export interface RecordsFile {
  records: unknown[];
  header?: string[];
  /** Where a record stands, in words: "row 12". */
  where(index: number): string;
}

export async function readRecordsFile(
  input: InputFile,
  { mapping, warn }: Partial<Pick<ReadOptions, 'mapping' | 'warn'>> = {},
): Promise<RecordsFile> {
  const records: unknown[] = [];
  const numbers: number[] = [];
  let header: string[] | undefined;
  const units: string[] = [];
  const asSentence = (text: string): void => warn?.(text[0].toUpperCase() + text.slice(1));
  for await (const batch of readBatches(input, {
    content: 'fences',
    isKnownName: isFenceColumn,
    mapping,
    warn: asSentence,
  })) {
    header = batch.header;
    for (const [index, record] of batch.records.entries()) {
      records.push(record);
      numbers.push(batch.numbers[index]);
      units.push(batch.unit);
    }
  }
  if (records.length === 0) throw new Refusal('invalid', 'the file holds no records');
  const file: RecordsFile = { records, header, where: (index) => `${units[index]} ${numbers[index]}` };
  return mapping ? mappedFences(file, mapping) : file;
}

/** The file with each record converted. One that is refused stays in its place, as the reason why. */
export function mapRecords(
  { records, where }: RecordsFile,
  convert: (record: unknown) => unknown,
): RecordsFile {
  const converted = records.map((record) => {
    try {
      return record instanceof Unreadable ? record : convert(record);
    } catch (error) {
      if (error instanceof Refusal) return new Unreadable('', reasonOf(error));
      throw error;
    }
  });
  return { records: converted, where };
}

/** Why a record is refused, with the way out if one of its fields may not be meant for us. */
export function reasonOf(refusal: Refusal): string {
  if (!(refusal instanceof FieldRefusal)) return refusal.message;
  return `${refusal.message}. To keep it as plain data, list ${show(refusal.field)} in --plain-fields`;
}
