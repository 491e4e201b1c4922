import type { Alert, Visit } from '../../../../schemas/alert.ts';
import { AlertRow, unpackAlerts } from '../../../stream/blocks/alert-block.ts';
import { closesVisit, opensVisit, showAlert, showVisit } from '../../../stream/blocks/alert-view.ts';
import type { Operation } from './bulk.ts';
import { type Coords, coordsOf, pointOf, withoutAbsent } from './document-fields.ts';
import type { Index } from './indices.ts';

// As versions, these let a visit be opened once and closed once, in whichever order the alerts arrive.
const OPEN = { number: 1, yieldsTo: 'at-or-above' } as const;
const CLOSED = { number: 2, yieldsTo: 'at-or-above' } as const;

type Subject = Pick<
  Alert,
  | 'id'
  | 'vehicleId'
  | 'owner'
  | 'tags'
  | 'fenceId'
  | 'fenceName'
  | 'fenceOwner'
  | 'late'
  | 'initial'
  | 'reason'
>;

interface SubjectFields extends Pick<Alert, 'id' | 'owner' | 'tags' | 'late' | 'initial' | 'reason'> {
  vehicle_id: string;
  fence_id: string;
  fence_name: string;
  fence_owner?: string;
}

export interface AlertDocument extends SubjectFields, Pick<Alert, 'type' | 'timestamp' | 'speed'> {
  visit_id?: string;
  actual_coords: Coords;
  expected_coords?: Coords;
  actual_distance?: number;
  expected_distance?: number;
  hour_utc: number;
  created_at: string;
  sequence: number;
}

export interface VisitDocument extends SubjectFields, Pick<Visit, 'type' | 'start' | 'end'> {
  coords: Coords;
  open: boolean;
  duration_seconds: number | null;
}

/** A document for each alert, and then one for each visit that they open or close. */
export function* alertOperations(
  blocks: readonly Uint8Array[],
  alertsAt: (timeMs: number) => Index,
  visitsAt: (timeMs: number) => Index,
): Generator<Operation> {
  const row = new AlertRow();
  const written = new Set<string>();
  const visits = new Map<string, Visit>();
  for (const packed of blocks) {
    const block = unpackAlerts(packed);
    for (let place = 0; place < block.rowCount; place++) {
      const alert = showAlert(row.read(block, place));
      // Requests overtake each other, so a second copy in one call must not be sent at all.
      if (written.has(alert.id)) continue;
      written.add(alert.id);
      const document = JSON.stringify(alertDocument(alert, row));
      yield { action: 'create', index: alertsAt(row.timeMs), id: alert.id, document };
      if (alert.visitId === undefined) continue;
      const known = visits.get(alert.visitId);
      const changesVisit = closesVisit(row.type) ? !known?.end : opensVisit(row.type) && !known;
      if (changesVisit) visits.set(alert.visitId, showVisit(row));
    }
  }
  for (const [id, visit] of visits) {
    const document = JSON.stringify(visitDocument(visit));
    const version = visit.end === null ? OPEN : CLOSED;
    yield { action: 'index', index: visitsAt(Date.parse(visit.start)), id, document, version };
  }
}

export function readAlert(document: AlertDocument): Alert {
  return withoutAbsent({
    ...readSubject(document),
    type: document.type,
    visitId: document.visit_id,
    timestamp: document.timestamp,
    ...pointOf(document.actual_coords),
    speed: document.speed,
    distanceMeters: document.actual_distance,
    thresholdMeters: document.expected_distance,
    center: document.expected_coords && pointOf(document.expected_coords),
    createdAt: document.created_at,
  });
}

export function readVisit(document: VisitDocument): Visit {
  const { type, coords, start, end, duration_seconds: durationSeconds } = document;
  return withoutAbsent({ ...readSubject(document), type, ...pointOf(coords), start, end, durationSeconds });
}

function alertDocument(alert: Alert, row: AlertRow): AlertDocument {
  return {
    timestamp: alert.timestamp,
    type: alert.type,
    visit_id: alert.visitId,
    actual_coords: coordsOf(alert),
    expected_coords: alert.center && coordsOf(alert.center),
    actual_distance: alert.distanceMeters,
    expected_distance: alert.thresholdMeters,
    speed: alert.speed,
    hour_utc: new Date(row.timeMs).getUTCHours(),
    created_at: alert.createdAt,
    sequence: row.sequence,
    ...subjectFields(alert),
  };
}

function visitDocument(visit: Visit): VisitDocument {
  const { type, start, end, durationSeconds: duration_seconds } = visit;
  return {
    type,
    start,
    end,
    duration_seconds,
    open: end === null,
    coords: coordsOf(visit),
    ...subjectFields(visit),
  };
}

function subjectFields(subject: Subject): SubjectFields {
  const { id, owner, tags, late, initial, reason } = subject;
  const {
    vehicleId: vehicle_id,
    fenceId: fence_id,
    fenceName: fence_name,
    fenceOwner: fence_owner,
  } = subject;
  return { id, vehicle_id, owner, tags, fence_id, fence_name, fence_owner, late, initial, reason };
}

function readSubject(fields: SubjectFields): Subject {
  const { id, owner, tags, late, initial, reason } = fields;
  const { vehicle_id: vehicleId, fence_id: fenceId, fence_name: fenceName, fence_owner: fenceOwner } = fields;
  return { id, vehicleId, owner, tags, fenceId, fenceName, fenceOwner, late, initial, reason };
}
