import type { StoredPosition } from '../../../../schemas/position.ts';
import { type PositionBlock, PositionRow } from '../../../stream/blocks/position-block.ts';
import { showPosition } from '../../../stream/blocks/position-view.ts';
import { ACCURACY, HEADING, LATE_RECEIPT, POSITION_SPEED, POSITIONS } from './layouts.ts';
import { LATITUDE, LONGITUDE, ORDER, OWNER, Row, type RowSource, TAGS, TIME, VEHICLE } from './rows.ts';
import type { View } from './search.ts';
import type { Subjects } from './subjects.ts';

/** Passes on each of a block's positions as a row of the table. */
export function eachPosition(block: PositionBlock, subjects: Subjects, take: (position: Row) => void): void {
  const { columns, vehicleIds, attributes } = block;
  const profiles = block.profiles.map((profile) => subjects.numberProfile(profile));
  const position = new Row(POSITIONS.scales.length);
  const { values } = position;
  for (let row = 0; row < block.rowCount; row++) {
    const profile = profiles[columns.profileNumber[row]];
    values[TIME] = columns.timeMs[row];
    values[VEHICLE] = subjects.vehicles.numberOf(vehicleIds[row]);
    values[LATITUDE] = columns.latitude[row];
    values[LONGITUDE] = columns.longitude[row];
    values[OWNER] = profile.owner;
    values[TAGS] = profile.tags;
    values[ORDER] = columns.tie[row];
    values[POSITION_SPEED] = columns.speedKmh[row];
    values[HEADING] = columns.heading[row];
    values[ACCURACY] = columns.accuracyMeters[row];
    values[LATE_RECEIPT] = columns.late[row] === 1 ? columns.receivedAtMs[row] : Number.NaN;
    position.text = attributes[columns.attributesNumber[row]];
    take(position);
  }
}

export function positionView(subjects: Subjects): View<StoredPosition> {
  const position = new PositionRow();
  return {
    show(source: RowSource, row: number): StoredPosition {
      position.vehicleId = subjects.vehicleOf(source, row);
      position.profile = subjects.profileOf(source, row);
      position.timeMs = source.value(row, TIME);
      position.latitude = source.value(row, LATITUDE);
      position.longitude = source.value(row, LONGITUDE);
      position.speedKmh = source.value(row, POSITION_SPEED);
      position.heading = source.value(row, HEADING);
      position.accuracyMeters = source.value(row, ACCURACY);
      position.receivedAtMs = source.value(row, LATE_RECEIPT);
      position.late = !Number.isNaN(position.receivedAtMs);
      position.attributes = source.text(row);
      return showPosition(position);
    },
    tieBreak: ({ latitude, longitude }) => `${latitude},${longitude}`,
  };
}
