import type { Visit } from '../alert.ts';
import type { AlertType, CloseReason } from '../rules.ts';
import { ALERTS, type AlertRow, CIRCUMSTANCE_FIELDS, REASONS, visitId } from './alert.ts';
import {
  type Block,
  type BlockDraft,
  type Columns,
  DEGREES,
  FLAG,
  NUMBER,
  PROFILE,
  REMOVED,
  REVISION,
  type Row,
  textColumn,
  WHOLE,
} from './columns.ts';
import { readFenceLabel } from './fence-label.ts';
import { FENCE_FIELDS, ID, PLACE, SPAN_FIELDS, UNINDEXED, VEHICLE_ID } from './fields.ts';
import { readGaps, showGap, totalMs } from './gaps.ts';
import { NO_PROFILE } from './profile.ts';
import type { RecordType } from './record.ts';

const VISIT_TYPES = ['visit', 'breach'] as const;

const VISIT_COLUMNS = {
  typeNumber: WHOLE,
  timeMs: NUMBER,
  endMs: NUMBER,
  latitude: DEGREES,
  longitude: DEGREES,
  cause: WHOLE,
  initial: FLAG,
  late: FLAG,
  reasonNumber: WHOLE,
  fenceNumber: textColumn('fenceLabels'),
  profileNumber: PROFILE,
  gapsNumber: textColumn('gaps'),
  revision: REVISION,
  removed: REMOVED,
} satisfies Columns;

/** A visit or a breach. Its time and place are those of its start. `AlertRow` describes the fields that it shares. */
export class VisitRow implements Row {
  type: Visit['type'] = 'visit';
  vehicleId = '';
  profile = NO_PROFILE;
  fenceLabel = '';
  timeMs = Number.NaN;
  endMs = Infinity;
  latitude = Number.NaN;
  longitude = Number.NaN;
  cause = 0;
  initial = false;
  late = false;
  reason: CloseReason | undefined = undefined;
  /** See `writeGaps`. */
  gaps = '';
  revision = 1;
  removed = false;

  read(block: Block<typeof VISIT_COLUMNS>, row: number): this {
    const { columns } = block;
    this.vehicleId = block.vehicleIds[row];
    this.type = VISIT_TYPES[columns.typeNumber[row]];
    this.timeMs = columns.timeMs[row];
    this.endMs = columns.endMs[row];
    this.latitude = columns.latitude[row];
    this.longitude = columns.longitude[row];
    this.cause = columns.cause[row];
    this.initial = columns.initial[row] === 1;
    this.late = columns.late[row] === 1;
    this.reason = REASONS[columns.reasonNumber[row]];
    this.fenceLabel = block.fenceLabels[columns.fenceNumber[row]];
    this.profile = block.profiles[columns.profileNumber[row]];
    this.gaps = block.gaps[columns.gapsNumber[row]];
    this.revision = columns.revision[row];
    this.removed = columns.removed[row] === 1;
    return this;
  }

  write({ columns, lists }: BlockDraft<typeof VISIT_COLUMNS>, row: number): void {
    columns.typeNumber[row] = VISIT_TYPES.indexOf(this.type);
    columns.timeMs[row] = this.timeMs;
    columns.endMs[row] = this.endMs;
    columns.latitude[row] = this.latitude;
    columns.longitude[row] = this.longitude;
    columns.cause[row] = this.cause;
    columns.initial[row] = this.initial ? 1 : 0;
    columns.late[row] = this.late ? 1 : 0;
    columns.reasonNumber[row] = REASONS.indexOf(this.reason);
    columns.fenceNumber[row] = lists.fenceLabels.numberOf(this.fenceLabel);
    columns.profileNumber[row] = lists.profiles.numberOf(this.profile);
    columns.gapsNumber[row] = lists.gaps.numberOf(this.gaps);
    columns.revision[row] = this.revision;
    columns.removed[row] = this.removed ? 1 : 0;
  }
}

export const VISITS: RecordType<VisitRow, Visit> = {
  name: 'visits',
  columns: VISIT_COLUMNS,
  Row: VisitRow,
  identity: ['latitude', 'longitude', 'cause'],
  id: (row) => visitId(row, row.timeMs, row.latitude, row.longitude, row.cause),
  types: VISIT_TYPES,
  fields: {
    id: ID,
    type: { type: 'keyword', value: (row) => row.type },
    vehicleId: VEHICLE_ID,
    ...FENCE_FIELDS,
    // One term for all that a report shows of a fence. Grouping by its three fields takes ten times as long.
    fenceKey: {
      type: 'keyword',
      value: ({ fenceLabel }) => {
        const { id, name, owner } = readFenceLabel(fenceLabel);
        return JSON.stringify([id, name, owner]);
      },
      mapping: UNINDEXED,
      isIndexOnly: true,
    },
    place: PLACE,
    ...SPAN_FIELDS,
    durationSeconds: {
      type: 'double',
      value: (row) => (row.endMs === Infinity ? null : (row.endMs - row.timeMs - unknownMs(row)) / 1000),
    },
    unknownSeconds: { type: 'double', value: (row) => unknownMs(row) / 1000 || undefined },
    gaps: {
      type: 'keyword',
      value: (row) => (row.gaps ? readGaps(row.gaps).map(showGap) : undefined),
      mapping: UNINDEXED,
    },
    initial: { type: 'boolean', value: (row) => row.initial || undefined },
    ...CIRCUMSTANCE_FIELDS,
  },
  timeField: 'start',
  erasedOn: 'events',
  source: { record: ALERTS, fill: fillVisit },
};

/**
 * Fills in the visit as an alert leaves it, and says whether the alert opens or closes one. The engine puts the
 * visit's start into each of its alerts, so one alert is enough.
 */
export function fillVisit(visit: VisitRow, alert: AlertRow): boolean {
  const isClosed = closesVisit(alert.type);
  visit.type = alert.type === 'enter' || alert.type === 'exit' ? 'visit' : 'breach';
  visit.vehicleId = alert.vehicleId;
  visit.profile = alert.profile;
  visit.fenceLabel = alert.fenceLabel;
  visit.timeMs = alert.visitStartMs;
  // A clock that was ahead and then corrected can date the end before the start.
  visit.endMs = isClosed ? Math.max(alert.timeMs, alert.visitStartMs) : Infinity;
  visit.latitude = alert.visitLatitude;
  visit.longitude = alert.visitLongitude;
  visit.cause = alert.visitCause;
  visit.initial = alert.initial;
  visit.late = alert.late;
  visit.reason = alert.reason;
  visit.gaps = alert.visitGaps;
  visit.revision = visitRevision(alert.sequence, isClosed);
  return (isClosed || opensVisit(alert.type)) && !alert.superseded && !Number.isNaN(alert.visitStartMs);
}

/** It rises with the vehicle's count of alerts, so the latest word on a visit stands in whichever order they are written. */
export function visitRevision(sequence: number, isClosed: boolean): number {
  return 2 * sequence + (isClosed ? 2 : 1);
}

function unknownMs({ gaps }: VisitRow): number {
  return gaps === '' ? 0 : totalMs(readGaps(gaps));
}

export function opensVisit(type: AlertType): boolean {
  return type === 'enter' || type === 'breach';
}

export function closesVisit(type: AlertType): boolean {
  return type === 'exit' || type === 'clear';
}
