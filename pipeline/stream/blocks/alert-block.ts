import {
  type ALERT_COLUMNS,
  ALERTS,
  type AlertBlock,
  type AlertRow,
} from '../../../schemas/records/alert.ts';
import { BlockCodec } from './codec.ts';
import { BlockWriter } from './column-writer.ts';

export { type AlertBlock, AlertRow } from '../../../schemas/records/alert.ts';

const codec = BlockCodec.of<typeof ALERT_COLUMNS>(ALERTS);

export class AlertBlockWriter extends BlockWriter<AlertRow, typeof ALERT_COLUMNS> {
  constructor(expectedRows?: number) {
    super(ALERTS, expectedRows);
  }
}

export function packAlerts(block: AlertBlock): Uint8Array {
  return codec.pack(block);
}

export function unpackAlerts(packed: Uint8Array): AlertBlock {
  return codec.unpack(packed);
}
