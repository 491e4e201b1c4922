import { CHANNELS } from '../../schemas/delivery.ts';
import { Fence } from '../../schemas/fence.ts';
import type { Mapping } from '../../schemas/mapping.ts';
import { gettersOf, placesOf } from '../positions/mapping.ts';
import { plainName } from '../text/field-names.ts';
import { Unreadable } from '../text/json-text.ts';
import { isObject, type JsonObject } from '../text/values.ts';
import { cellText, mappingByNumber } from './cells.ts';
import type { RecordsFile } from './records-file.ts';

/** What a mapping for fences, tethers or vehicles may name. */
export const FENCE_MAPPING_FIELDS = [
  ...Object.keys(Fence.properties).filter((name) => name !== 'properties'),
  ...['latitude', 'longitude', 'radius', 'radiusKm', 'radiusFeet', 'radiusMiles'],
  ...['vehicleId', 'distance', 'phoneNumber'],
  ...CHANNELS.map((channel) => `notify_${channel}`),
];

/** The file with each mapped field under our name for it. What the mapping reads from, or overrules, is dropped. */
export function mappedFences(file: RecordsFile, given: Mapping): RecordsFile {
  const mapping = file.header ? mappingByNumber(given, file.header) : given;
  const getters = gettersOf(mapping);
  if (getters.length === 0) return file;
  const places = placesOf(mapping);
  const ours = getters.map(([name]) => plainName(name));
  const isKept = (name: string, place: string | number): boolean =>
    !places.includes(place) && !ours.includes(plainName(name));
  const { header, where } = file;
  if (header) {
    const kept = [...header.keys()].filter((column) => isKept(header[column], column + 1));
    const records = file.records.map((row) =>
      Array.isArray(row)
        ? [...getters.map(([, get]) => cellText(get(row))), ...kept.map((column) => row[column])]
        : row,
    );
    return {
      records,
      where,
      header: [...getters.map(([name]) => name), ...kept.map((column) => header[column])],
    };
  }
  const records = file.records.map((record) => {
    if (typeof record !== 'object' || record === null || record instanceof Unreadable) return record;
    const mapped = Object.fromEntries(getters.map(([name, get]) => [name, get(record)]));
    const others = (fields: unknown, prefix = ''): JsonObject =>
      Object.fromEntries(
        Object.entries(isObject(fields) ? fields : {}).filter(([name]) => isKept(name, prefix + name)),
      );
    const feature = isObject(record) && record.type === 'Feature' ? record : undefined;
    const fields = feature
      ? { id: feature.id, geometry: feature.geometry, ...others(feature.properties, 'properties.') }
      : others(record);
    const { id, geometry, ...properties } = { ...fields, ...mapped } as JsonObject;
    if (!isObject(geometry)) return { ...fields, ...mapped };
    return { type: 'Feature', id, owner: feature?.owner, geometry, properties };
  });
  return { records, where };
}
