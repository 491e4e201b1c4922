import { distanceMeters } from '../geo/distance.ts';
import type { PositionBlock } from '../stream/blocks/position-block.ts';
import { KMH_PER } from '../text/field-names.ts';

const MAX_ROWS_SEARCHED = 200_000;
/** Over shorter steps the noise of the fixes outweighs the distance. */
const MIN_STEP_METERS = 3;
/** Up to this many seconds a road is nearly straight. Over longer steps its bends make a vehicle seem slower. */
const STRAIGHT_SECONDS = 30;
const MAX_STEP_SECONDS = 180;
/** The two speeds of a step may differ by this ratio. Otherwise they say little about the time between them. */
const STEADY_RATIO = 1.3;
/** Miles are the unit nearest to kilometres, at 1.6. */
const MISFIT_RATIO = 1.35;

/** Says so if the stated speeds do not fit the distances between the positions, as when their unit is misread. */
export function speedsNote(positions: PositionBlock): string[] {
  const { short, long } = stepRatios(positions);
  const isOfShortSteps = short.length >= long.length / 10;
  const ratios = Float64Array.from(isOfShortSteps ? short : long).sort();
  const ratio = ratios[ratios.length >> 1];
  const isMisfit = ratio > MISFIT_RATIO || (isOfShortSteps && ratio < 1 / MISFIT_RATIO);
  if (!isMisfit) return [];
  const units = Object.keys(KMH_PER).join(', ');
  return [
    `the speeds do not fit the distances: the vehicles move ${ratio.toFixed(1)} times as fast as the speeds say. ` +
      `If their unit is misread, state it with --speed-unit (${units}). A speed in m/s that is read as km/h gives 3.6.`,
  ];
}

/** For each steady step of a vehicle, the speed that its distance shows divided by the speed that is stated. */
function stepRatios({ rowCount, vehicleIds, columns }: PositionBlock): Record<'short' | 'long', number[]> {
  const { timeMs, latitude, longitude, speedKmh } = columns;
  const ratios: Record<'short' | 'long', number[]> = { short: [], long: [] };
  const lastRows = new Map<string, number>();
  for (let row = 0, searched = 0; row < rowCount && searched < MAX_ROWS_SEARCHED; row++) {
    if (Number.isNaN(speedKmh[row])) continue;
    searched++;
    const last = lastRows.get(vehicleIds[row]);
    lastRows.set(vehicleIds[row], row);
    if (last === undefined) continue;
    const seconds = (timeMs[row] - timeMs[last]) / 1000;
    const change = speedKmh[row] / speedKmh[last];
    if (!(seconds > 0 && seconds <= MAX_STEP_SECONDS && change < STEADY_RATIO && change > 1 / STEADY_RATIO))
      continue;
    const meters = distanceMeters(latitude[last], longitude[last], latitude[row], longitude[row]);
    const ratio = ((meters / seconds) * KMH_PER.mps) / ((speedKmh[row] + speedKmh[last]) / 2);
    if (meters >= MIN_STEP_METERS) ratios[seconds <= STRAIGHT_SECONDS ? 'short' : 'long'].push(ratio);
  }
  return ratios;
}
