import { NO_OWNER } from '../keys.ts';
import type { Rejection } from '../rejection.ts';
import {
  type Block,
  type BlockDraft,
  type Columns,
  NUMBER,
  PROFILE,
  type Row,
  textColumn,
} from './columns.ts';
import { ID, PROFILE_FIELDS, VEHICLE_ID } from './fields.ts';
import { NO_PROFILE } from './profile.ts';
import type { RecordType } from './record.ts';

const REJECTION_COLUMNS = {
  timeMs: NUMBER,
  idNumber: textColumn('ids'),
  reasonNumber: textColumn('reasons'),
  originNumber: textColumn('origins'),
  inputNumber: textColumn('inputs'),
  profileNumber: PROFILE,
} satisfies Columns;

/** A refused input. Its time is when it was received, and its vehicle is '' if it named none. */
export class RejectionRow implements Row {
  vehicleId = '';
  profile = NO_PROFILE;
  timeMs = Number.NaN;
  id = '';
  reason = '';
  origin = '';
  input = '';

  /** Rejections travel as JSON, because their topic is public. */
  static of({
    id,
    reason,
    origin,
    input,
    vehicleId = '',
    owner = NO_OWNER,
    receivedAt,
  }: Rejection): RejectionRow {
    const fields = { id, reason, origin, input, vehicleId, timeMs: Date.parse(receivedAt) };
    return Object.assign(new RejectionRow(), fields, { profile: { owner, tags: [] } });
  }

  read(block: Block<typeof REJECTION_COLUMNS>, row: number): this {
    const { columns } = block;
    this.vehicleId = block.vehicleIds[row];
    this.timeMs = columns.timeMs[row];
    this.id = block.ids[columns.idNumber[row]];
    this.reason = block.reasons[columns.reasonNumber[row]];
    this.origin = block.origins[columns.originNumber[row]];
    this.input = block.inputs[columns.inputNumber[row]];
    this.profile = block.profiles[columns.profileNumber[row]];
    return this;
  }

  write({ columns, lists }: BlockDraft<typeof REJECTION_COLUMNS>, row: number): void {
    columns.timeMs[row] = this.timeMs;
    columns.idNumber[row] = lists.ids.numberOf(this.id);
    columns.reasonNumber[row] = lists.reasons.numberOf(this.reason);
    columns.originNumber[row] = lists.origins.numberOf(this.origin);
    columns.inputNumber[row] = lists.inputs.numberOf(this.input);
    columns.profileNumber[row] = lists.profiles.numberOf(this.profile);
  }
}

export const REJECTIONS: RecordType<RejectionRow, Rejection> = {
  name: 'rejections',
  index: 'rejected',
  columns: REJECTION_COLUMNS,
  Row: RejectionRow,
  identity: ['idNumber'],
  id: (row) => row.id,
  hasForeignIds: true,
  fields: {
    id: ID,
    reason: { type: 'keyword', value: (row) => row.reason, mapping: { ignore_above: 1024 } },
    origin: { type: 'keyword', value: (row) => row.origin, mapping: { ignore_above: 1024 } },
    input: { type: 'keyword', value: (row) => row.input, mapping: { index: false, doc_values: false } },
    vehicleId: VEHICLE_ID,
    owner: PROFILE_FIELDS.owner,
    receivedAt: { type: 'date', value: (row) => row.timeMs },
  },
  timeField: 'receivedAt',
  erasedOn: 'tracks',
  counts: [{ total: 'rejected' }],
};
