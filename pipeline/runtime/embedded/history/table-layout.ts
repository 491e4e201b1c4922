import { readFenceLabel } from '../../../../schemas/records/fence-label.ts';
import { RECORD_FORMAT, type RecordType } from '../../../../schemas/records/record.ts';
import { type Curve, PLACE_CURVE, spanCurve } from './curves.ts';
import { type RowSource, type TableRow, TIME } from './rows.ts';
import type { Bounds } from './segment.ts';
import type { WrittenColumns } from './stored-block.ts';

/** The place of a column that the record does not have. */
export const ABSENT = -1;
/** In the order that rows.ts gives. A name with # belongs to a column that the history makes for itself. */
const FIRST_COLUMNS = ['timeMs', '#vehicle', 'latitude', 'longitude', '#owner', '#tags'];

/** Where a record's columns lie in the rows of its table. A row has numbers, and apart from them texts. */
export class TableLayout {
  readonly record: RecordType;
  readonly numbers: string[];
  readonly texts: string[];
  /** For each number, what `Column` says of it. */
  readonly scales: number[];
  readonly unknowns: number[];
  /** Rows are the same record if they agree in these numbers, and in their fence if they have one. */
  readonly identity: number[];
  /** Each segment stores this, so that it can still be read when the declaration has changed. */
  readonly written: WrittenColumns;
  /** When the row is over: its own time, unless it is a span. */
  readonly end: number;
  readonly order: number;
  readonly type: number;
  readonly revision: number;
  readonly fenceHash: number;
  readonly fenceText: number;

  constructor(record: RecordType) {
    const { columns } = record;
    const own = Object.keys(columns).filter(
      (name) => columns[name].stored !== false && name !== 'profileNumber' && !FIRST_COLUMNS.includes(name),
    );
    const fenceHash = 'fenceNumber' in columns ? ['#fenceHash'] : [];
    const numbers = [...FIRST_COLUMNS, ...own.filter((name) => !columns[name].list), ...fenceHash];
    const indexed = ['#vehicle', '#fenceHash', '#owner', 'typeNumber'].filter((name) =>
      numbers.includes(name),
    );
    this.record = record;
    this.numbers = numbers;
    this.texts = own.filter((name) => columns[name].list);
    this.scales = numbers.map((name) => columns[name]?.scale ?? 1);
    this.unknowns = numbers.map((name) => columns[name]?.unknown ?? Number.NaN);
    this.identity = ['timeMs', '#vehicle', ...fenceHash, ...record.identity].map((name) =>
      numbers.indexOf(name),
    );
    if (this.identity.includes(ABSENT))
      throw new Error(`The identity of ${record.name} must be stored numbers`);
    this.written = { format: RECORD_FORMAT, numbers, texts: this.texts, indexed };
    this.end = 'endMs' in columns ? numbers.indexOf('endMs') : TIME;
    this.order = numbers.indexOf(record.order ?? '');
    this.type = numbers.indexOf('typeNumber');
    this.revision = numbers.indexOf('revision');
    this.fenceHash = numbers.indexOf('#fenceHash');
    this.fenceText = this.texts.indexOf('fenceNumber');
  }

  curve(bounds: Bounds): Curve {
    return this.end === TIME ? PLACE_CURVE : spanCurve(bounds, this.end);
  }

  /** Of the row whose numbers begin at `start`. */
  identityHash(values: Float64Array, start = 0): number {
    const { identity, scales } = this;
    let hash = 0;
    for (let index = 0; index < identity.length; index++) {
      const column = identity[index];
      hash = Math.imul(hash ^ (values[start + column] * scales[column]), 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    return hash;
  }

  isSameRecord(row: TableRow, source: RowSource, number: number): boolean {
    for (const column of this.identity) {
      const value = source.value(number, column);
      if (value !== row.values[column] && !Object.is(value, row.values[column])) return false;
    }
    const { fenceText } = this;
    return fenceText === ABSENT || isSameFence(row.texts[fenceText], source.text(number, fenceText));
  }
}

/** A fence that was renamed or reshaped has another label, and is still the same fence. */
function isSameFence(label: string, otherLabel: string): boolean {
  if (label === otherLabel) return true;
  const fence = readFenceLabel(label);
  const other = readFenceLabel(otherLabel);
  return (
    fence.id === other.id && fence.owner === other.owner && fence.aroundVehicleId === other.aroundVehicleId
  );
}
