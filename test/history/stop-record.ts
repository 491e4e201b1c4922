import {
  DEGREES,
  NUMBER,
  PROFILE,
  REMOVED,
  REVISION,
  TENTHS,
  textColumn,
} from '../../schemas/records/columns.ts';
import { ID, PLACE, PROFILE_FIELDS, SPAN_FIELDS, VEHICLE_ID } from '../../schemas/records/fields.ts';
import { derivedId } from '../../schemas/records/ids.ts';
import { NO_PROFILE } from '../../schemas/records/profile.ts';
import type { RecordType } from '../../schemas/records/record.ts';
import { START_MS } from './samples.ts';

// A record that the product knows nothing of, as it was first declared and after it gained two columns.

class StopRow {
  vehicleId = 'bus';
  profile = NO_PROFILE;
  timeMs = START_MS;
  endMs = Infinity;
  latitude = 30;
  longitude = -97;
  note = '';
  revision = 1;
  removed = false;

  read(block, row) {
    const { columns } = block;
    this.vehicleId = block.vehicleIds[row];
    this.profile = block.profiles[columns.profileNumber[row]];
    this.note = block.notes[columns.noteNumber[row]];
    this.removed = columns.removed[row] === 1;
    for (const name of ['timeMs', 'endMs', 'latitude', 'longitude', 'revision'])
      this[name] = columns[name][row];
    return this;
  }

  write({ columns, lists }, row) {
    columns.profileNumber[row] = lists.profiles.numberOf(this.profile);
    columns.noteNumber[row] = lists.notes.numberOf(this.note);
    columns.removed[row] = Number(this.removed);
    for (const name of ['timeMs', 'endMs', 'latitude', 'longitude', 'revision'])
      columns[name][row] = this[name];
  }
}

export const STOPS: RecordType<StopRow> = {
  name: 'pauses',
  columns: {
    timeMs: NUMBER,
    endMs: NUMBER,
    latitude: DEGREES,
    longitude: DEGREES,
    noteNumber: textColumn('notes'),
    profileNumber: PROFILE,
    revision: REVISION,
    removed: REMOVED,
  },
  Row: StopRow,
  identity: [],
  id: (row) => derivedId(row.timeMs, 'stop', row.vehicleId),
  fields: {
    id: ID,
    vehicleId: VEHICLE_ID,
    place: PLACE,
    ...SPAN_FIELDS,
    note: { type: 'keyword', value: (row) => row.note || undefined },
    ...PROFILE_FIELDS,
  },
  timeField: 'start',
  erasedOn: 'events',
};

class LaterStopRow extends StopRow {
  idleSeconds = Number.NaN;
  attributes = '';

  override read(block, row) {
    this.idleSeconds = block.columns.idleSeconds[row];
    this.attributes = block.attributes[block.columns.attributesNumber[row]];
    return super.read(block, row);
  }

  override write(draft, row) {
    draft.columns.idleSeconds[row] = this.idleSeconds;
    draft.columns.attributesNumber[row] = draft.lists.attributes.numberOf(this.attributes);
    super.write(draft, row);
  }
}

export const LATER_STOPS: RecordType<LaterStopRow> = {
  ...STOPS,
  // At the front, so that every other column moves.
  columns: { idleSeconds: TENTHS, attributesNumber: textColumn('attributes'), ...STOPS.columns },
  Row: LaterStopRow,
  fields: {
    ...STOPS.fields,
    idleSeconds: { type: 'double', value: (row) => row.idleSeconds },
    attributes: { type: 'userData', value: (row) => row.attributes || undefined },
  },
};

export const stop = (fields: Partial<LaterStopRow> = {}) => Object.assign(new LaterStopRow(), fields);
export const firstStop = (fields: Partial<StopRow> = {}) => Object.assign(new StopRow(), fields);
