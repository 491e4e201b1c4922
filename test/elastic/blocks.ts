import { AlertBlockWriter, AlertRow, packAlerts } from '../../pipeline/blocks/alert-block.ts';
import { PositionBlockWriter, PositionRow, packPositions } from '../../pipeline/blocks/position-block.ts';

export const NOON_MS = Date.UTC(2026, 5, 15, 12);
const common = { vehicleId: 'bus', timeMs: NOON_MS, latitude: 30, longitude: -97 };

export function position(fields: Partial<PositionRow> = {}): PositionRow {
  return Object.assign(new PositionRow(), common, { receivedAtMs: fields.timeMs ?? NOON_MS }, fields);
}

export function alert(fields: Partial<AlertRow> = {}): AlertRow {
  const visit = { visitStartMs: NOON_MS, visitLatitude: 30, visitLongitude: -97 };
  const rest = { fenceLabel: '["","depot",0,300,30,-97]', createdAtMs: NOON_MS };
  return Object.assign(new AlertRow(), common, visit, rest, fields);
}

export function positionBlocks(rows: PositionRow[]): Uint8Array[] {
  const writer = new PositionBlockWriter();
  for (const row of rows) writer.add(row);
  return [packPositions(writer.finish())];
}

export function alertBlocks(rows: AlertRow[]): Uint8Array[] {
  const writer = new AlertBlockWriter();
  for (const row of rows) writer.add(row);
  return [packAlerts(writer.finish())];
}
