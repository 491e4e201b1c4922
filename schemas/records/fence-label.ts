import type { Fence } from '../fence.ts';
import { NO_OWNER } from '../keys.ts';
import type { AlertType } from '../rules.ts';

/** The setting that each type of alert has gone past. */
export const LIMIT_SETTINGS = {
  speeding: 'speedLimitKmh',
  dwell: 'dwellSeconds',
  silent: 'silentSeconds',
  idle: 'idleSeconds',
} as const;

type Limits = Pick<Fence, (typeof LIMIT_SETTINGS)[keyof typeof LIMIT_SETTINGS]>;

/** What an alert says about its fence, as the fence was at the time. It stays when the fence is changed or deleted. */
export interface FenceLabel {
  owner: string;
  id: string;
  name: string;
  limits?: Partial<Record<AlertType, number>>;
  thresholdMeters?: number;
  center?: { latitude: number; longitude: number };
  /** A fence that moves is one circle for each of its vehicles, and each circle has its own visits and alerts. */
  aroundVehicleId?: string;
  aroundOwner?: string;
}

const LIMIT_ENTRIES = Object.entries(LIMIT_SETTINGS);
const REMEMBERED_LABELS = 8192;
const recentLabels = new Map<string, FenceLabel>();
/** Showing one alert asks for the same label several times in a row. */
let latest: { text: string; label: FenceLabel } | undefined;

/** A label travels as one short string, so a block can list each label once without parsing it. */
export function writeFenceLabel(
  fence: Pick<Fence, 'owner' | 'id' | 'name' | 'geometry' | 'radiusMeters'> & Limits,
): string {
  const { geometry, radiusMeters } = fence;
  const parts: (string | number | object)[] = [
    fence.owner ?? NO_OWNER,
    fence.id,
    fence.name === fence.id ? 0 : fence.name,
  ];
  // Few fences have limits, so they have no fixed place: a reader knows them as the only object.
  const limits = LIMIT_ENTRIES.filter(([, setting]) => fence[setting] !== undefined);
  if (limits.length > 0)
    parts.push(Object.fromEntries(limits.map(([type, setting]) => [type, fence[setting]])));
  if (radiusMeters !== undefined) parts.push(radiusMeters);
  if (geometry?.type === 'Point') parts.push(geometry.coordinates[1], geometry.coordinates[0]);
  return JSON.stringify(parts);
}

/** The label of one circle of a fence that moves. `label` is the fence's own, which ends with its radius. */
export function writeAroundLabel(
  label: string,
  aroundVehicleId: string,
  { latitude, longitude }: NonNullable<FenceLabel['center']>,
  aroundOwner = NO_OWNER,
): string {
  const parts = [latitude, longitude, aroundVehicleId, ...(aroundOwner === NO_OWNER ? [] : [aroundOwner])];
  return `${label.slice(0, -1)},${JSON.stringify(parts).slice(1)}`;
}

export function readFenceLabel(text: string): Readonly<FenceLabel> {
  if (latest?.text !== text) latest = { text, label: recentLabels.get(text) ?? parseFenceLabel(text) };
  return latest.label;
}

function parseFenceLabel(text: string): FenceLabel {
  const [owner, id, name, ...rest] = JSON.parse(text);
  const limits = typeof rest[0] === 'object' ? rest.shift() : undefined;
  const [thresholdMeters, latitude, longitude, aroundVehicleId, aroundOwner] = rest;
  const center = latitude === undefined ? undefined : { latitude, longitude };
  const label = {
    owner,
    id,
    name: name === 0 ? id : name,
    limits,
    thresholdMeters,
    center,
    aroundVehicleId,
    aroundOwner,
  };
  if (recentLabels.size === REMEMBERED_LABELS) recentLabels.clear();
  recentLabels.set(text, label);
  return label;
}
