import { expect, test } from 'vitest';
import { RECORDS } from '../../../schemas/records/all.ts';
import released from '../../../test/fixtures/format-1-blocks.json' with { type: 'json' };
import { position, positionBlock } from '../../../test/history/samples.ts';
import { AlertRow, unpackAlerts } from './alert-block.ts';
import { showAlert, showVisit } from './alert-view.ts';
import { BlockCodec, recordNameOf } from './codec.ts';
import { BlockWriter } from './column-writer.ts';
import { pack, unpack } from './packing.ts';
import { PositionRow, unpackPositions } from './position-block.ts';
import { positionId, showPosition } from './position-view.ts';

test.each(RECORDS)('a row of $name reads and writes each declared column, and no other', (record) => {
  const codec = BlockCodec.of(record);
  // In each row one column is 1 and the others are 0. Every kind of column can hold both.
  const rows = codec.names.map((_, row) => row);
  const columns = rows.map((column) => Float64Array.from(rows, (row) => Number(row === column)));
  const block = codec.assemble(rows.map(String), columns, (list) => [`${list} 0`, `${list} 1`]);
  const writer = new BlockWriter(record, 1);
  for (const row of rows) writer.add(new record.Row().read(block, row));
  const packed = codec.pack(writer.finish());
  expect(recordNameOf(packed)).toBe(record.name);
  expect(codec.unpack(new Uint8Array(packed))).toEqual(block);
});

test('blocks of format 1 give the JSON and the ids that they gave then', () => {
  const positions = unpackPositions(Buffer.from(released.positionBlock, 'base64'));
  const rows = [0, 1].map((row) => new PositionRow().read(positions, row));
  expect(JSON.stringify(rows.map(showPosition))).toBe(JSON.stringify(released.positions));
  expect(rows.map(positionId)).toEqual(released.positionIds);
  expect(rows[0]).toMatchObject({ tie: 2, signOfLife: undefined });
  const alert = new AlertRow().read(unpackAlerts(Buffer.from(released.alertBlock, 'base64')), 0);
  const { durationSeconds, ...shown } = showAlert(alert);
  expect(JSON.stringify(shown)).toBe(JSON.stringify(released.alert));
  expect(durationSeconds).toBe(released.visit.durationSeconds);
  expect(JSON.stringify(showVisit(alert))).toBe(JSON.stringify(released.visit));
  expect(alert.sequence).toBe(7);
});

test('columns are found by name: one that is absent is unknown, and one that is not declared is passed over', () => {
  const header = {
    format: 2,
    record: 'positions',
    columns: 'longitude pitch timeMs latitude',
    vehicleIds: ['van'],
  };
  const block = unpackPositions(pack('positions', header, 1, [[-97], [5], [1000], [30]]));
  expect(new PositionRow().read(block, 0)).toEqual(
    Object.assign(new PositionRow(), { vehicleId: 'van', timeMs: 1000, latitude: 30, longitude: -97 }),
  );
});

test('a block of a newer format is refused', () => {
  const { header, columns } = unpack<object>(positionBlock([position({})]));
  expect(() => unpackPositions(pack('positions', { ...header, format: 3 }, 1, columns))).toThrow(
    'A block of positions was written by a newer Fenceline, in format 3. This one reads formats up to 2: upgrade it.',
  );
});
