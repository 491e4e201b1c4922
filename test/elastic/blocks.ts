import type { AlertRow } from '../../pipeline/stream/blocks/alert-block.ts';
import type { PositionRow } from '../../pipeline/stream/blocks/position-block.ts';
import * as samples from '../history/samples.ts';

/** In the middle of a month, so that a test says when it means to cross into another index. */
export const NOON_MS = Date.UTC(2026, 5, 15, 12);
const common = { vehicleId: 'bus', timeMs: NOON_MS, latitude: 30, longitude: -97 };

export const position = (fields: Partial<PositionRow> = {}) =>
  samples.position({ ...common, receivedAtMs: fields.timeMs ?? NOON_MS, ...fields });
export const alert = (fields: Partial<AlertRow> = {}) =>
  samples.alert({ ...common, visitStartMs: NOON_MS, ...fields });
export const positionBlocks = (rows: PositionRow[]) => [samples.positionBlock(rows)];
export const alertBlocks = (rows: AlertRow[]) => [samples.alertBlock(rows)];
