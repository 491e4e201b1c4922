import type { Visit } from '../../schemas/alert.ts';
import { clipGaps, gapsOf, showGap, totalMs } from '../../schemas/records/gaps.ts';
import type { Cells } from '../ports/cells.ts';

/**
 * Adds to each open visit the gap since its vehicle's last fix, if there is one. It grows with every moment, and
 * vanishes if the vehicle reappears nearby, so it is not stored.
 */
export async function addPresentGaps(cells: Cells, visits: readonly Visit[], nowMs: number): Promise<void> {
  const open = visits.filter(({ end }) => end === null);
  if (open.length === 0) return;
  const positions = await cells.lastPositions(
    open.map(({ vehicleId }) => vehicleId),
    true,
  );
  for (const [index, visit] of open.entries()) {
    const last = positions[index];
    if (!last || !(nowMs > last.gapShowsAtMs)) continue;
    const stored = gapsOf(visit);
    const fromMs = Math.max(Date.parse(visit.start), stored.at(-1)?.[1] ?? 0);
    const gaps = [...stored, ...clipGaps([[last.timeMs, nowMs]], fromMs, nowMs)];
    if (gaps.length > 0)
      Object.assign(visit, { unknownSeconds: totalMs(gaps) / 1000, gaps: gaps.map(showGap) });
  }
}
