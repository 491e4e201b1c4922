import { ALERT_TYPES, type Alert, CLOSE_REASONS, type Visit } from '../../../../schemas/alert.ts';
import { hashText } from '../../../collections/text-hash.ts';
import { type AlertBlock, AlertRow } from '../../../stream/blocks/alert-block.ts';
import { closesVisit, showAlert, showVisit } from '../../../stream/blocks/alert-view.ts';
import {
  ALERT_SPEED,
  ALERTS,
  CAUSE,
  CREATED,
  DISTANCE,
  FENCE_HASH,
  FLAGS,
  TYPE,
  VISIT_END,
  VISIT_LATITUDE,
  VISIT_LONGITUDE,
  VISIT_START,
} from './layouts.ts';
import { LATITUDE, LONGITUDE, ORDER, OWNER, Row, type RowSource, TAGS, TIME, VEHICLE } from './rows.ts';
import type { View } from './search.ts';
import type { Subjects } from './subjects.ts';

const INITIAL_FLAG = 1;
const LATE_FLAG = 2;
const REASON_SHIFT = 2;
const FENCE_HASH_MASK = 2 ** 24 - 1;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;

/** Passes on each of a block's alerts as a row of the table. */
export function eachAlert(block: AlertBlock, subjects: Subjects, take: (alert: Row) => void): void {
  const { columns, vehicleIds, fenceLabels } = block;
  const profiles = block.profiles.map((profile) => subjects.numberProfile(profile));
  const fenceHashes = fenceLabels.map(hashFenceLabel);
  const alert = new Row(ALERTS.scales.length);
  const { values } = alert;
  for (let row = 0; row < block.rowCount; row++) {
    const profile = profiles[columns.profileNumber[row]];
    const hasVisit = !Number.isNaN(columns.visitStartMs[row]);
    values[TIME] = columns.timeMs[row];
    values[VEHICLE] = subjects.vehicles.numberOf(vehicleIds[row]);
    values[LATITUDE] = columns.latitude[row];
    values[LONGITUDE] = columns.longitude[row];
    values[OWNER] = profile.owner;
    values[TAGS] = profile.tags;
    values[ORDER] = columns.sequence[row];
    values[TYPE] = columns.typeNumber[row];
    values[FENCE_HASH] = fenceHashes[columns.fenceNumber[row]];
    values[FLAGS] =
      (columns.initial[row] * INITIAL_FLAG) |
      (columns.late[row] * LATE_FLAG) |
      (columns.reasonNumber[row] << REASON_SHIFT);
    values[CAUSE] = hasVisit ? columns.visitCause[row] : 0;
    values[ALERT_SPEED] = columns.speedKmh[row];
    values[DISTANCE] = columns.distanceMeters[row];
    values[CREATED] = columns.createdAtMs[row];
    values[VISIT_START] = columns.visitStartMs[row];
    values[VISIT_LATITUDE] = hasVisit ? columns.visitLatitude[row] : Number.NaN;
    values[VISIT_LONGITUDE] = hasVisit ? columns.visitLongitude[row] : Number.NaN;
    alert.text = fenceLabels[columns.fenceNumber[row]];
    take(alert);
  }
}

/** Fills in the visit as an alert that opens or closes it leaves it. */
export function fillVisit(visit: Row, { values, text }: Row): void {
  for (let column = 0; column < VISIT_END; column++) visit.values[column] = values[column];
  visit.values[TIME] = values[VISIT_START];
  visit.values[LATITUDE] = values[VISIT_LATITUDE];
  visit.values[LONGITUDE] = values[VISIT_LONGITUDE];
  // Its place among the others must not move when it closes.
  visit.values[ORDER] = 0;
  const isClosed = closesVisit(ALERT_TYPES[values[TYPE]]);
  visit.values[VISIT_END] = isClosed ? Math.max(values[TIME], values[VISIT_START]) : Infinity;
  visit.text = text;
}

export function alertView(subjects: Subjects): View<Alert> {
  const alert = new AlertRow();
  return {
    show(source: RowSource, row: number): Alert {
      readShared(alert, subjects, source, row);
      alert.timeMs = source.value(row, TIME);
      alert.latitude = source.value(row, LATITUDE);
      alert.longitude = source.value(row, LONGITUDE);
      alert.speedKmh = source.value(row, ALERT_SPEED);
      alert.distanceMeters = source.value(row, DISTANCE);
      alert.createdAtMs = source.value(row, CREATED);
      alert.visitStartMs = source.value(row, VISIT_START);
      alert.visitLatitude = source.value(row, VISIT_LATITUDE);
      alert.visitLongitude = source.value(row, VISIT_LONGITUDE);
      return showAlert(alert);
    },
    tieBreak: ({ id }) => id,
  };
}

export function visitView(subjects: Subjects): View<Visit> {
  const alert = new AlertRow();
  return {
    show(source: RowSource, row: number): Visit {
      readShared(alert, subjects, source, row);
      alert.timeMs = source.value(row, VISIT_END);
      alert.visitStartMs = source.value(row, TIME);
      alert.visitLatitude = source.value(row, LATITUDE);
      alert.visitLongitude = source.value(row, LONGITUDE);
      return showVisit(alert);
    },
    tieBreak: ({ id }) => id,
  };
}

export function hashFenceId(fenceId: string): number {
  return hashText(JSON.stringify(fenceId)) & FENCE_HASH_MASK;
}

/** The same hash from a label, which starts `["owner","id"`. Parsing it would cost as much as storing the alert. */
function hashFenceLabel(label: string): number {
  const start = endOfString(label, 1) + 1;
  return hashText(label, start, endOfString(label, start)) & FENCE_HASH_MASK;
}

function endOfString(json: string, start: number): number {
  let at = start + 1;
  while (at < json.length && json.charCodeAt(at) !== QUOTE) at += json.charCodeAt(at) === BACKSLASH ? 2 : 1;
  return at + 1;
}

function readShared(alert: AlertRow, subjects: Subjects, source: RowSource, row: number): void {
  const flags = source.value(row, FLAGS);
  alert.type = ALERT_TYPES[source.value(row, TYPE)];
  alert.vehicleId = subjects.vehicleOf(source, row);
  alert.profile = subjects.profileOf(source, row);
  alert.fenceLabel = source.text(row);
  alert.visitCause = source.value(row, CAUSE);
  alert.initial = (flags & INITIAL_FLAG) !== 0;
  alert.late = (flags & LATE_FLAG) !== 0;
  alert.reason = flags >> REASON_SHIFT === 0 ? undefined : CLOSE_REASONS[(flags >> REASON_SHIFT) - 1];
}
