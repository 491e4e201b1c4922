import type { estypes } from '@elastic/elasticsearch';
import { NO_OWNER } from '../../../../schemas/scalars.ts';
import { type Area, isCircle, splitBox } from '../../../geo/box.ts';
import type { AlertQuery, PositionQuery, Query, VisitQuery } from '../../../ports/history.ts';
import { coordsOf } from './document-fields.ts';
import { isSearchable } from './user-data.ts';

export type Filter = estypes.QueryDslQueryContainer;

/** The server measures on a sphere, which differs from the ellipsoid by under 0.6%. */
const RADIUS_PADDING = 1.01;
/** It also rounds what it indexes, by about a centimetre. */
const ROUNDING_METERS = 1;
const ROUNDING_DEGREES = 1e-6;
/** Where JavaScript's dates end. */
const MAX_TIME_MS = 8.64e15;

export function positionFilters(query: PositionQuery): Filter[] {
  const attributes = [...(query.attributes ?? [])].filter(([key, text]) => isSearchable(key, text));
  return [
    ...subjectFilters(query),
    ...within('timestamp', query),
    ...inArea('coords', query.area),
    ...attributes.flatMap(([key, text]) => equals(`attributes.${key}`, text)),
  ];
}

export function alertFilters(query: AlertQuery): Filter[] {
  return [
    ...subjectFilters(query),
    ...within('timestamp', query),
    ...inArea('actual_coords', query.area),
    ...equals('fence_id', query.fenceId),
    ...(query.types ? [{ terms: { type: [...query.types] } }] : []),
  ];
}

export function visitFilters(query: VisitQuery): Filter[] {
  const { fromMs, toMs } = query;
  return [
    ...subjectFilters(query),
    ...within('start', { toMs }),
    ...(fromMs === undefined ? [] : [lastsInto(fromMs)]),
    ...inArea('coords', query.area),
    ...equals('fence_id', query.fenceId),
    ...equals('type', query.type),
    ...equals('open', query.open),
  ];
}

export function rejectionFilters(query: Query): Filter[] {
  return [...subjectFilters(query), ...within('received_at', query)];
}

export function subjectFilters({ owner, vehicleId }: Pick<Query, 'owner' | 'vehicleId'>): Filter[] {
  const ownership = owner === NO_OWNER ? [not({ exists: { field: 'owner' } })] : equals('owner', owner);
  return [...ownership, ...equals('vehicle_id', vehicleId)];
}

/** Visits with some part at or after the time. One of no length counts where it starts. */
export function lastsInto(fromMs: number): Filter {
  return anyOf([
    ...equals('open', true),
    ...within('end', { fromMs: fromMs + 1 }),
    ...within('start', { fromMs }),
  ]);
}

export function within(field: string, { fromMs, toMs }: Pick<Query, 'fromMs' | 'toMs'>): Filter[] {
  if (fromMs === undefined && toMs === undefined) return [];
  const bound = (timeMs: number | undefined): number | undefined =>
    timeMs && Math.ceil(Math.max(-MAX_TIME_MS, Math.min(MAX_TIME_MS, timeMs)));
  return [{ range: { [field]: { gte: bound(fromMs), lt: bound(toMs), format: 'epoch_millis' } } }];
}

export function equals(field: string, value: string | boolean | undefined): Filter[] {
  return value === undefined ? [] : [{ term: { [field]: value } }];
}

export function not(filter: Filter): Filter {
  return { bool: { must_not: filter } };
}

function anyOf(filters: Filter[]): Filter {
  return { bool: { should: filters, minimum_should_match: 1 } };
}

function inArea(field: string, area: Area | undefined): Filter[] {
  if (!area) return [];
  if (isCircle(area)) {
    const distance = `${Math.ceil(area.radiusMeters * RADIUS_PADDING) + ROUNDING_METERS}m`;
    return [{ geo_distance: { distance, [field]: coordsOf(area) } }];
  }
  const boxes = splitBox(area).map(({ west, south, east, north }) => ({
    left: Math.max(-180, west - ROUNDING_DEGREES),
    bottom: Math.max(-90, south - ROUNDING_DEGREES),
    right: Math.min(180, east + ROUNDING_DEGREES),
    top: Math.min(90, north + ROUNDING_DEGREES),
  }));
  return [anyOf(boxes.map((box) => ({ geo_bounding_box: { [field]: box } })))];
}
