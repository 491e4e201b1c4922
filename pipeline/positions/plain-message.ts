import type { Position, SignOfLifeMessage } from '../../schemas/position.ts';
import type { PositionRow } from '../stream/blocks/position-block.ts';
import { showPosition } from '../stream/blocks/position-view.ts';

export type PlainMessage = Position | SignOfLifeMessage;

/** A row as the plain JSON that would be read as the same row. */
export function plainMessage(row: PositionRow): PlainMessage {
  const position = showPosition(row);
  if (!row.signOfLife) return position;
  const { vehicleId, timestamp, attributes } = position;
  return { vehicleId, signOfLife: row.signOfLife, timestamp, ...(attributes && { attributes }) };
}
