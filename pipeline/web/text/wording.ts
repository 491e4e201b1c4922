import type { Alert } from '../../../schemas/alert.ts';
import type { Fence, FenceRule } from '../../../schemas/fence.ts';
import type { FenceRow } from '../../../schemas/map.ts';
import {
  ALERT_WORDING,
  fenceDisplayName,
  speedToShow,
  vehicleOfUnnamedTether,
} from '../../../schemas/names.ts';
import type { Place } from '../state/draft.ts';
import { distance, duration } from './figures.ts';

export const RULES: Record<FenceRule, { name: string; meaning: string }> = {
  watch: { name: 'Watch', meaning: 'Tells you when a vehicle enters and leaves.' },
  'keep-in': { name: 'Keep in', meaning: 'A vehicle outside it is in breach.' },
  'keep-out': { name: 'Keep out', meaning: 'A vehicle inside it is in breach.' },
};

/** Other fields go by their own names. */
const FIELD_NAMES: Partial<Record<keyof Fence, string>> = {
  geometry: 'shape',
  radiusMeters: 'radius',
  marginMeters: 'margin',
  confirmSeconds: 'wait to confirm',
  dwellSeconds: 'longest stay',
  silentSeconds: 'longest silence',
  speedLimitKmh: 'speed limit',
  idleSeconds: 'longest idling',
  maxAgeSeconds: 'oldest position',
  where: 'conditions',
  around: 'vehicles to move with',
  startsAt: 'start',
  endsAt: 'end',
  notify: 'recipients',
};

/** "its shape, rule and recipients" */
export function fieldNames(fields: string[]): string {
  const names = fields.map((field) => FIELD_NAMES[field as keyof Fence] ?? field);
  return `its ${new Intl.ListFormat('en-GB').format(names)}`;
}

export function deedOf({ type, initial, reason, fenceId, fenceName, vehicleId }: Alert): string {
  const fence = { id: fenceId, name: fenceName };
  const name = vehicleOfUnnamedTether(fence) === vehicleId ? 'its tether' : fenceDisplayName(fence);
  if (reason) return `Ended at ${name}: ${reason}`;
  return `${type === 'enter' && initial ? 'First seen in' : ALERT_WORDING[type].heading} ${name}`;
}

/** The limit that its fence had at the time. */
export function limitOf({ speed = 0, limitKmh, limitSeconds }: Alert): string | undefined {
  if (limitKmh !== undefined) return `${speedToShow(speed, limitKmh)} km/h, limit ${limitKmh} km/h`;
  return limitSeconds === undefined ? undefined : `Over the limit of ${duration(limitSeconds)}`;
}

export function shapeName({ geometry, ...place }: Place): string {
  if (geometry?.type === 'MultiPolygon') return `${geometry.coordinates.length} polygons`;
  return shapeTypeName({ ...place, geometryType: geometry?.type });
}

export function shapeTypeName({
  geometryType,
  radiusMeters = 0,
  everywhere,
}: Pick<FenceRow, 'geometryType' | 'radiusMeters' | 'everywhere'>): string {
  if (!geometryType) return everywhere ? 'Everywhere' : `${distance(radiusMeters)} around vehicles`;
  if (geometryType === 'Point') return `Circle, ${distance(radiusMeters)} radius`;
  if (geometryType.endsWith('LineString')) return `Corridor, ${distance(radiusMeters)} each side`;
  return geometryType === 'Polygon' ? 'Polygon' : 'Polygons';
}
