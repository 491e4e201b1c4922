import type { Visit } from '../../schemas/alert.ts';
import { clipGaps, type Gap, gapsOf, showGap, totalMs } from '../../schemas/records/gaps.ts';
import type { Cells } from '../ports/cells.ts';
import { openRows, type SpanColumns, valueAt } from './span-columns.ts';

interface OpenVisit {
  vehicleId: string;
  startMs: number;
  gaps: Gap[];
}

export async function addPresentGaps(cells: Cells, visits: readonly Visit[], nowMs: number): Promise<void> {
  const open = visits.filter(({ end }) => end === null);
  const stored = open.map((visit) => ({ ...visit, startMs: Date.parse(visit.start), gaps: gapsOf(visit) }));
  for (const [index, gaps] of (await gapsUpToNow(cells, stored, nowMs)).entries()) {
    if (gaps.length > 0)
      Object.assign(open[index], { unknownSeconds: totalMs(gaps) / 1000, gaps: gaps.map(showGap) });
  }
}

export async function addPresentGapsToColumns(
  cells: Cells,
  visits: SpanColumns,
  nowMs: number,
): Promise<void> {
  const open = openRows(visits).map((row) => ({
    row,
    vehicleId: valueAt(visits.vehicles, row),
    startMs: visits.startMs[row],
    gaps: visits.gaps.get(row) ?? [],
  }));
  for (const [index, gaps] of (await gapsUpToNow(cells, open, nowMs)).entries())
    if (gaps.length > 0) visits.gaps.set(open[index].row, gaps);
}

/**
 * Each visit's gaps, with the one since its vehicle's last fix if there is one. That gap grows with every moment, and
 * vanishes if the vehicle reappears nearby, so it is not stored.
 */
async function gapsUpToNow(cells: Cells, visits: readonly OpenVisit[], nowMs: number): Promise<Gap[][]> {
  if (visits.length === 0) return [];
  const positions = await cells.lastPositions(
    visits.map(({ vehicleId }) => vehicleId),
    true,
  );
  return visits.map(({ startMs, gaps }, index) => {
    const last = positions[index];
    if (!last || !(nowMs > last.gapShowsAtMs)) return gaps;
    return [...gaps, ...clipGaps([[last.timeMs, nowMs]], Math.max(startMs, gaps.at(-1)?.[1] ?? 0), nowMs)];
  });
}
