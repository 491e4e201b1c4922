import type { Alert, AlertType } from '../../../schemas/alert.ts';
import type { FenceRule } from '../../../schemas/fence.ts';
import type { Shape } from '../state/draft.ts';
import { distance } from './figures.ts';

export const RULES: Record<FenceRule, { name: string; meaning: string }> = {
  watch: { name: 'Watch', meaning: 'Tells you when a vehicle enters and leaves.' },
  'keep-in': { name: 'Keep in', meaning: 'A vehicle outside it is in breach.' },
  'keep-out': { name: 'Keep out', meaning: 'A vehicle inside it is in breach.' },
};

const DEEDS: Record<AlertType, string> = {
  enter: 'Entered',
  exit: 'Left',
  breach: 'Breached',
  clear: 'No longer breaching',
  dwell: 'Lingering in',
  speeding: 'Speeding in',
  silent: 'Went silent in',
  cross: 'Passed through',
};

export function deedOf({ type, initial, reason, fenceId, fenceName, vehicleId }: Alert): string {
  const name = fenceName === fenceId && fenceId === `tether:${vehicleId}` ? 'its tether' : fenceName;
  if (reason) return `Ended at ${name}: ${reason}`;
  return `${type === 'enter' && initial ? 'First seen in' : DEEDS[type]} ${name}`;
}

export function shapeName({ geometry, radiusMeters = 0 }: Shape): string {
  if (geometry.type === 'Point') return `Circle, ${distance(radiusMeters)} radius`;
  if (geometry.type === 'LineString') return `Corridor, ${distance(radiusMeters)} each side`;
  return geometry.type === 'Polygon' ? 'Polygon' : `${geometry.coordinates.length} polygons`;
}
