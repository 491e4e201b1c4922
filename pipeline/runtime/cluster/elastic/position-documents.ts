import type { StoredPosition } from '../../../../schemas/position.ts';
import { cellOf } from '../../../geo/cells.ts';
import { PositionRow, unpackPositions } from '../../../stream/blocks/position-block.ts';
import { positionId } from '../../../stream/blocks/position-view.ts';
import { type Profile, showProfile } from '../../../stream/blocks/profile.ts';
import { isoTime } from '../../../text/iso-text.ts';
import type { Operation } from './bulk.ts';
import { type Coords, documentId, pointOf, withoutAbsent } from './document-fields.ts';
import type { Index } from './indices.ts';
import { userDataFields } from './user-data.ts';

/** Cells about 150 m across. */
const GEOHASH_PRECISION = 7;
/** As many of an id's digits as a number holds exactly. */
const PLACE_HASH_DIGITS = 10;

export interface PositionDocument
  extends Pick<StoredPosition, 'timestamp' | 'speed' | 'heading' | 'accuracy' | 'owner' | 'tags' | 'late'> {
  vehicle_id: string;
  coords: Coords;
  attributes?: Record<string, unknown>;
  attributes_json?: string;
  received_at?: string;
}

/** A document for each position, and then one for each vehicle's latest. */
export function* positionOperations(
  blocks: readonly Uint8Array[],
  indexAt: (timeMs: number) => Index,
  vehicles: Index,
): Generator<Operation> {
  const row = new PositionRow();
  const written = new Set<string>();
  const latest = new Map<string, { fields: string; watermarkMs: number }>();
  for (const packed of blocks) {
    const block = unpackPositions(packed);
    const attributes = block.attributes.map(attributesFields);
    const profiles = block.profiles.map(profileFields);
    const { attributesNumber, profileNumber } = block.columns;
    for (let place = 0; place < block.rowCount; place++) {
      row.read(block, place);
      const id = positionId(row);
      // Requests overtake each other, so a second copy in one call must not be sent at all.
      if (written.has(id)) continue;
      written.add(id);
      const fields = ownFields(row) + profiles[profileNumber[place]] + attributes[attributesNumber[place]];
      const lateness = row.late
        ? `,"late":true,"received_at":"${new Date(row.receivedAtMs).toISOString()}"`
        : '';
      // Late positions can share a time and a tie, and the server cannot sort by id.
      const placeHash = Number.parseInt(id.slice(-PLACE_HASH_DIGITS), 32);
      const document = `{${fields}${lateness},"tie":${row.tie},"place_hash":${placeHash}}`;
      yield { action: 'create', index: indexAt(row.timeMs), id, document };
      if (row.late) continue;
      // Capped at the time of receipt, as the watermark is, so a clock that ran ahead blocks nothing.
      const watermarkMs = Math.min(row.timeMs, row.receivedAtMs || row.timeMs);
      latest.set(row.vehicleId, { fields, watermarkMs });
    }
  }
  for (const [vehicleId, { fields, watermarkMs }] of latest) {
    const version = { number: Math.max(0, Math.floor(watermarkMs)), yieldsTo: 'above' } as const;
    yield { action: 'index', index: vehicles, id: documentId(vehicleId), document: `{${fields}}`, version };
  }
}

export function readPosition(document: PositionDocument): StoredPosition {
  const { timestamp, speed, heading, accuracy, owner, tags, late, attributes_json } = document;
  return withoutAbsent({
    vehicleId: document.vehicle_id,
    ...pointOf(document.coords),
    timestamp,
    speed,
    heading,
    accuracy,
    attributes: attributes_json === undefined ? document.attributes : JSON.parse(attributes_json),
    owner,
    tags,
    late,
    receivedAt: document.received_at,
  });
}

// This is the hot path, so documents are joined from text, and what rows share is made once for a block.
function ownFields(row: PositionRow): string {
  const { latitude, longitude } = row;
  let fields =
    `"timestamp":"${isoTime(row.timeMs)}","vehicle_id":${JSON.stringify(row.vehicleId)},` +
    `"coords":[${longitude},${latitude}],"geohash":"${cellOf(latitude, longitude, GEOHASH_PRECISION)}"`;
  if (!Number.isNaN(row.speedKmh)) fields += `,"speed":${row.speedKmh}`;
  if (!Number.isNaN(row.heading)) fields += `,"heading":${row.heading}`;
  if (!Number.isNaN(row.accuracyMeters)) fields += `,"accuracy":${row.accuracyMeters}`;
  return fields;
}

function attributesFields(text: string): string {
  return text === '' ? '' : furtherFields(userDataFields('attributes', JSON.parse(text)));
}

function profileFields(profile: Profile): string {
  const fields = {};
  showProfile(fields, profile);
  return furtherFields(fields);
}

function furtherFields(fields: object): string {
  const text = JSON.stringify(fields).slice(1, -1);
  return text === '' ? '' : `,${text}`;
}
