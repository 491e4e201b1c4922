import type { Fence } from '../../schemas/fence.ts';
import { showFence } from '../fences/fences.ts';
import { plainMessage } from '../positions/plain-message.ts';
import { type PositionBlock, PositionRow } from '../stream/blocks/position-block.ts';
import { counted, note } from './read-files.ts';
import { jsonLines, writeOutput } from './write-output.ts';

export const DRY_RUN_RECORDS = 10;

const POINTS_SHOWN = 3;

/** The first positions on standard output, and what all of them add up to on standard error. */
export async function previewPositions(positions: PositionBlock): Promise<void> {
  const row = new PositionRow();
  const length = Math.min(positions.rowCount, DRY_RUN_RECORDS);
  await writeOutput([
    jsonLines(Array.from({ length }, (_, index) => plainMessage(row.read(positions, index)))),
  ]);
  if (length === 0) return;
  const [from, to] = [0, positions.rowCount - 1].map((index) =>
    new Date(positions.columns.timeMs[index]).toISOString(),
  );
  const vehicles = counted(new Set(positions.vehicleIds).size, 'vehicle');
  const placed = positions.columns.latitude.reduce(
    (count, latitude) => count + Number(!Number.isNaN(latitude)),
    0,
  );
  note(`Read ${counted(placed, 'position')} of ${vehicles}, from ${from} to ${to}. Speeds are in km/h.`);
}

export async function previewRecords(records: object[], noun: string): Promise<void> {
  await writeOutput([jsonLines(records.slice(0, DRY_RUN_RECORDS).map(abridged))]);
  note(`Read ${counted(records.length, noun)}.`);
}

/** Without webhooks' secrets, and with only the first few corners of a long outline. */
function abridged(record: Partial<Fence>): object {
  const { notify } = showFence(record as Fence);
  if (!record.geometry || record.geometry.type === 'Point') return { ...record, notify };
  const numbers = record.geometry.coordinates.flat(3);
  const startsWith = Array.from({ length: Math.min(POINTS_SHOWN, numbers.length / 2) }, (_, point) =>
    numbers.slice(point * 2, point * 2 + 2),
  );
  return {
    ...record,
    notify,
    geometry: { type: record.geometry.type, points: numbers.length / 2, startsWith },
  };
}
