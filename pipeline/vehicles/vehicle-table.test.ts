import { expect, test } from 'vitest';
import { COLUMN } from './vehicle.ts';
import { VehicleTable } from './vehicle-table.ts';

test('a fleet that fills several pages keeps every row apart', () => {
  const table = new VehicleTable();
  const count = 270_000;
  for (let number = 0; number < count; number++) {
    const slot = table.slotFor(`van-${number}`);
    const vehicle = table.load(slot);
    vehicle.timeMs = number;
    table.store(slot, vehicle, count - number);
  }
  const wrong = table.slotsWhere(
    (slot) =>
      table.ids[slot] !== `van-${table.numberAt(slot, COLUMN.timeMs)}` || table.load(slot).timeMs !== slot,
  );
  expect(wrong).toEqual([]);
  expect(table.slotsDueBy(2)).toEqual([count - 2, count - 1]);
  expect(table.takeUnsavedSlots()).toHaveLength(count);
});
