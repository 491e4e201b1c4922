import type { Block } from '../../schemas/records/columns.ts';
import type { RecordType } from '../../schemas/records/record.ts';
import { BlockCodec } from '../stream/blocks/codec.ts';
import { BlockWriter, recycleColumns } from '../stream/blocks/column-writer.ts';

/**
 * All that a store must keep for the packed blocks of the named record: each block, and then the rows of other
 * records that it implies, such as the visits of a block of alerts. A block is good only until the next is taken.
 */
export function* blocksToStore(
  records: readonly RecordType[],
  name: string,
  packedBlocks: readonly Uint8Array[],
): Generator<[RecordType, Block]> {
  const written = records.find((record) => record.name === name);
  if (!written) throw new Error(`The history keeps no record named ${name}`);
  for (const packed of packedBlocks) {
    const block = BlockCodec.of(written).unpack(packed);
    yield [written, block];
    for (const record of records) {
      if (record.source?.record.name !== name) continue;
      const [given, row] = [new written.Row(), new record.Row()];
      const writer = new BlockWriter(record, block.rowCount);
      for (let number = 0; number < block.rowCount; number++)
        if (record.source.fill(row, given.read(block, number))) writer.add(row);
      const implied = writer.finish();
      yield [record, implied];
      recycleColumns(implied.columns.timeMs);
    }
  }
}
