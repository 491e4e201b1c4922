import type { estypes } from '@elastic/elasticsearch';
import { NO_OWNER } from '../../../../schemas/keys.ts';
import type { RecordType } from '../../../../schemas/records/record.ts';
import { type Area, isCircle, splitBox } from '../../../geo/box.ts';
import type { Filters } from '../../../ports/history.ts';
import type { Condition } from '../../../search/attribute-match.ts';
import { coordsOf } from './document-fields.ts';
import { indexedName } from './documents.ts';
import { isSearchable } from './user-data.ts';

export type Filter = estypes.QueryDslQueryContainer;

/** The server measures on a sphere, which differs from the ellipsoid by under 0.6%. */
const RADIUS_PADDING = 1.01;
/** It also rounds what it indexes, by about a centimetre. */
const ROUNDING_METERS = 1;
const ROUNDING_DEGREES = 1e-6;
/** Where JavaScript's dates end. */
const MAX_TIME_MS = 8.64e15;

export function filtersOf(record: RecordType, query: Filters): Filter[] {
  const { columns, fields, timeField } = record;
  const { fromMs, toMs, types } = query;
  const filters = subjectFilters(query);
  if ('endMs' in columns) {
    filters.push(...within('start', { toMs }), ...equals('open', query.open));
    if (fromMs !== undefined) filters.push(lastsInto(fromMs));
  } else filters.push(...within(indexedName(timeField), query));
  if (fields.tags) filters.push(...(query.tags ?? []).flatMap((tag) => equals('tags', tag)));
  if (fields.place) filters.push(...inArea(indexedName('place', fields.place), query.area));
  if ('fenceNumber' in columns) filters.push(...equals('fence_id', query.fenceId));
  if ('superseded' in columns && !query.superseded) filters.push(not({ term: { superseded: true } }));
  if (types && record.types) filters.push({ terms: { type: [...types] } });
  if ('attributesNumber' in columns) filters.push(...(query.attributes ?? []).flatMap(mayMeet));
  return filters;
}

/** A flattened field compares numbers as text, so bounds are left to the caller. */
function mayMeet({ name, oneOf }: Condition): Filter[] {
  const [field, texts] = [`attributes.${name}`, [...new Set([...(oneOf ?? [])].map(String))]];
  if (!oneOf) return isSearchable(name, '0') ? [{ exists: { field } }] : [];
  return texts.every((text) => isSearchable(name, text)) ? [{ terms: { [field]: texts } }] : [];
}

export function subjectFilters({ owner, vehicleId }: Pick<Filters, 'owner' | 'vehicleId'>): Filter[] {
  const ownership = owner === NO_OWNER ? [not({ exists: { field: 'owner' } })] : equals('owner', owner);
  return vehicleId === undefined ? ownership : [...ownership, { terms: { vehicle_id: [vehicleId].flat() } }];
}

/** Spans with some part at or after the time. One of no length counts where it starts. */
export function lastsInto(fromMs: number): Filter {
  return anyOf([
    ...equals('open', true),
    ...within('end', { fromMs: fromMs + 1 }),
    ...within('start', { fromMs }),
  ]);
}

export function within(field: string, { fromMs, toMs }: Pick<Filters, 'fromMs' | 'toMs'>): Filter[] {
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
