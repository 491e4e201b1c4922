import {
  type POSITION_COLUMNS,
  POSITIONS,
  type PositionBlock,
  type PositionRow,
} from '../../../schemas/records/position.ts';
import { BlockCodec } from './codec.ts';
import { BlockWriter } from './column-writer.ts';

export { type PositionBlock, PositionRow, type SignOfLife } from '../../../schemas/records/position.ts';

const codec = BlockCodec.of<typeof POSITION_COLUMNS>(POSITIONS);

export class PositionBlockWriter extends BlockWriter<PositionRow, typeof POSITION_COLUMNS> {
  constructor(expectedRows?: number) {
    super(POSITIONS, expectedRows);
  }
}

export function packPositions(block: PositionBlock): Uint8Array {
  return codec.pack(block);
}

export function unpackPositions(packed: Uint8Array): PositionBlock {
  return codec.unpack(packed);
}
