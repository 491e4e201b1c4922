import type { Row } from '../../../../schemas/records/columns.ts';
import type { Field, Fields, FieldType } from '../../../../schemas/records/fields.ts';
import type { RecordType } from '../../../../schemas/records/record.ts';
import type { Point } from '../../../geo/box.ts';
import { cellOf } from '../../../geo/cells.ts';
import { isoTime } from '../../../text/iso-text.ts';
import { type Coords, pointOf } from './document-fields.ts';
import { userDataFields } from './user-data.ts';

/** Cells about 150 m across. */
const GEOHASH_PRECISION = 7;

const MAPPINGS: Partial<Record<FieldType, object>> = {
  place: { type: 'geo_point' },
  point: { type: 'geo_point' },
  geohash: { type: 'keyword' },
  userData: { type: 'flattened', ignore_above: 256 },
};
const STORED_ONLY = { type: 'keyword', index: false, doc_values: false };

/** The name in Elasticsearch of the field that has this name in JSON. */
export function indexedName(name: string, field?: Field): string {
  return field?.indexedAs ?? name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

export function mappingOf(record: RecordType): Record<string, object> {
  const properties: Record<string, object> = {};
  for (const [jsonName, field] of Object.entries({ ...record.fields, ...record.orderFields })) {
    const name = indexedName(jsonName, field);
    properties[name] = { type: field.type, ...MAPPINGS[field.type], ...field.mapping };
    if (field.type === 'userData') properties[`${name}_json`] = STORED_ONLY;
  }
  return properties;
}

/**
 * Gives the function from a row to some fields of its document, without the braces. This is a hot path, so it joins
 * text and makes no object. Use one for a single batch, since it remembers the user data that it has seen.
 */
export function fieldsWriter(fields: Fields<Row> = {}): (row: Row, id: string) => string {
  const writers = Object.entries(fields).map(([name, field]) => ({
    valueIn: field.value,
    write: valueWriter(indexedName(name, field), field.type) as (value: unknown) => string,
  }));
  return (row, id) => {
    const parts: string[] = [];
    for (const { valueIn, write } of writers) {
      const value = valueIn(row, id);
      if (value !== undefined && !Number.isNaN(value)) parts.push(write(value));
    }
    return parts.join(',');
  };
}

/** A stored document as users see it. */
export function readDocument<Item>(
  record: RecordType<Row, Item>,
): (document: Record<string, unknown>) => Item {
  const fields = Object.entries(record.fields).flatMap(([jsonName, field]) =>
    field.isIndexOnly ? [] : { jsonName, name: indexedName(jsonName, field), type: field.type },
  );
  return (document) => {
    const item: Record<string, unknown> = {};
    for (const { jsonName, name, type } of fields) {
      const value = document[name];
      if (value === undefined) continue;
      const whole = type === 'userData' && (document[`${name}_json`] as string | undefined);
      if (type === 'place') Object.assign(item, pointOf(value as Coords));
      else if (type === 'point') item[jsonName] = pointOf(value as Coords);
      else item[jsonName] = whole ? JSON.parse(whole) : value;
    }
    return item as Item;
  };
}

function valueWriter(name: string, type: FieldType): (value: never) => string {
  const key = `"${name}":`;
  switch (type) {
    case 'keyword': {
      // Owners, tags, types and fences mostly repeat from row to row.
      let latest: unknown;
      let text = '';
      return (value: unknown) => {
        if (value !== latest) text = key + JSON.stringify(value);
        latest = value;
        return text;
      };
    }
    case 'date':
      return (timeMs: number | null) => (timeMs === null ? `${key}null` : `${key}"${isoTime(timeMs)}"`);
    case 'place':
    case 'point':
      return ({ latitude, longitude }: Point) => `${key}[${longitude},${latitude}]`;
    case 'geohash':
      return ({ latitude, longitude }: Point) => `${key}"${cellOf(latitude, longitude, GEOHASH_PRECISION)}"`;
    case 'userData': {
      const written = new Map<string, string>();
      return (json: string) => {
        if (!written.has(json))
          written.set(json, JSON.stringify(userDataFields(name, JSON.parse(json))).slice(1, -1));
        return written.get(json) as string;
      };
    }
    default:
      return (value: number | boolean | null) => key + value;
  }
}
