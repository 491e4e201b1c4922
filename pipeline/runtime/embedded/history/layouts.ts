import { readFenceLabel } from '../../../stream/blocks/fence-label.ts';
import { type Curve, placeCurve, visitCurve } from './curves.ts';
import { LATITUDE, LONGITUDE, OWNER, type Row, type RowSource, TIME, VEHICLE } from './rows.ts';
import type { Bounds } from './segment.ts';

// Column numbers are part of the stored format. They follow on from those in rows.ts.
// A position's text is its attributes.
export const POSITION_SPEED = 7;
export const HEADING = 8;
export const ACCURACY = 9;
/** NaN unless the position is late. */
export const LATE_RECEIPT = 10;

// The text of an alert or a visit is its fence's label. A visit's time and place are those of its start.
export const TYPE = 7;
export const FENCE_HASH = 8;
export const FLAGS = 9;
export const CAUSE = 10;
export const VISIT_END = 11;
export const ALERT_SPEED = 11;
export const DISTANCE = 12;
export const CREATED = 13;
export const VISIT_START = 14;
export const VISIT_LATITUDE = 15;
export const VISIT_LONGITUDE = 16;

/** What sets one table apart from the others. */
export interface Layout {
  name: 'positions' | 'alerts' | 'visits';
  /** For each column, the factor that usually makes its values whole numbers, which pack well. */
  scales: readonly number[];
  /** Rows that agree in these columns, and in their fence if they have one, are the same. */
  identity: readonly number[];
  /** For each of these, a segment lists the blocks that hold each value. */
  indexed: readonly number[];
  /** When the row is over: its own time, unless it is a visit. */
  endColumn: number;
  curve(bounds: Bounds): Curve;
}

const DEGREES = 1e7;
const COMMON_SCALES = [1, 1, DEGREES, DEGREES, 1, 1, 1];
const COMMON_IDENTITY = [TIME, VEHICLE, LATITUDE, LONGITUDE];

export const POSITIONS: Layout = {
  name: 'positions',
  scales: [...COMMON_SCALES, 100, 100, 100, 1],
  identity: COMMON_IDENTITY,
  indexed: [VEHICLE, OWNER],
  endColumn: TIME,
  curve: placeCurve,
};

export const ALERTS: Layout = {
  name: 'alerts',
  scales: [...COMMON_SCALES, 1, 1, 1, 1, 100, 10, 1, 1, DEGREES, DEGREES],
  identity: [...COMMON_IDENTITY, FENCE_HASH, TYPE, CAUSE, VISIT_START, VISIT_LATITUDE, VISIT_LONGITUDE],
  indexed: [VEHICLE, FENCE_HASH, OWNER, TYPE],
  endColumn: TIME,
  curve: placeCurve,
};

export const VISITS: Layout = {
  name: 'visits',
  scales: [...COMMON_SCALES, 1, 1, 1, 1, 1],
  identity: [...COMMON_IDENTITY, FENCE_HASH, CAUSE],
  indexed: [VEHICLE, FENCE_HASH, OWNER, TYPE],
  endColumn: VISIT_END,
  curve: (bounds: Bounds): Curve => visitCurve(bounds, VISIT_END),
};

export function identityHash({ identity, scales }: Layout, values: Float64Array, start = 0): number {
  let hash = 0;
  for (let index = 0; index < identity.length; index++) {
    const column = identity[index];
    hash = Math.imul(hash ^ (values[start + column] * scales[column]), 0x9e3779b1);
    hash ^= hash >>> 15;
  }
  return hash;
}

export function isSameRow(layout: Layout, row: Row, source: RowSource, number: number): boolean {
  for (const column of layout.identity) {
    const value = source.value(number, column);
    if (value !== row.values[column] && !Object.is(value, row.values[column])) return false;
  }
  return layout === POSITIONS || isSameFence(row.text, source.text(number));
}

/** A fence that was renamed or reshaped has another label, and is still the same fence. */
function isSameFence(label: string, otherLabel: string): boolean {
  if (label === otherLabel) return true;
  const fence = readFenceLabel(label);
  const other = readFenceLabel(otherLabel);
  return fence.id === other.id && fence.owner === other.owner;
}
