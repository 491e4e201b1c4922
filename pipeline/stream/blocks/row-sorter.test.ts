import { expect, test } from 'vitest';
import { seededRandom } from '../../../test/seeded-random.ts';
import { PositionBlockWriter, PositionRow } from './position-block.ts';
import { LEFT_OUT, RowSorter } from './row-sorter.ts';

function rowsOf(block) {
  return Array.from({ length: block.rowCount }, (_, row) => new PositionRow().read(block, row));
}

test('rows keep all their fields in their new places, when one sorter is used again and again', () => {
  const random = seededRandom(5);
  const below = (limit) => Math.floor(limit * random());
  const sorter = new RowSorter();
  for (let round = 0; round < 100; round++) {
    const blocks = Array.from({ length: 1 + below(4) }, () => {
      const writer = new PositionBlockWriter();
      const isRich = random() < 0.5;
      for (let left = 1 + below(30); left > 0; left--) {
        const plain = { vehicleId: `v${below(9)}`, timeMs: below(1e6), latitude: random(), longitude: 3 };
        const rich = { speedKmh: below(99), attributes: `{"fuel":${below(4)}}` };
        writer.add(Object.assign(new PositionRow(), plain, isRich && rich));
      }
      return writer.finish();
    });
    const rows = blocks.flatMap(rowsOf);
    const wanted = rows.filter(() => random() < 0.8).sort((a, b) => a.latitude - b.latitude);
    const places = Int32Array.from(rows, (row) => (wanted.includes(row) ? wanted.indexOf(row) : LEFT_OUT));
    const vehicleIds = wanted.map(({ vehicleId }) => vehicleId);
    expect(rowsOf(sorter.sort(blocks, places, vehicleIds))).toEqual(wanted);
  }
});
