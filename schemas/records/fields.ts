import { NO_OWNER } from '../keys.ts';
import type { Row } from './columns.ts';
import { readFenceLabel } from './fence-label.ts';

type Point = { latitude: number; longitude: number };

/** What a field of each type takes from a row. Undefined and NaN leave the field out. */
interface Values {
  keyword: string | readonly string[];
  /** Milliseconds, shown as ISO 8601. */
  date: number | null;
  float: number;
  double: number | null;
  long: number;
  boolean: boolean;
  /** Where the record is. JSON shows it as the record's own `latitude` and `longitude`. */
  place: Point;
  point: Point;
  geohash: Point;
  /** An object of the user's, as JSON text. */
  userData: string;
}
export type FieldType = keyof Values;

export type Field<OwnRow = Row> = {
  [Type in FieldType]: {
    type: Type;
    /** `id` is the row's id. It is '' while the JSON is made of a record that shows no id. */
    value(row: OwnRow, id: string): Values[Type] | undefined;
    /** Its name in Elasticsearch, if that is not its own name in snake case. */
    indexedAs?: string;
    /** Changes to the mapping that its type has in Elasticsearch. */
    mapping?: object;
    /** Whether it is there only for dashboards and searches, and is no part of the JSON. */
    isIndexOnly?: boolean;
  };
}[FieldType];

/** Fields by their names in JSON. Each property of the item must have one. */
export type Fields<OwnRow, Item = unknown> = Record<string, Field<OwnRow>> &
  Record<Exclude<keyof Item, keyof Point>, Field<OwnRow>>;

/** For a field that Elasticsearch can show and sort by, but need not search. */
export const UNINDEXED = { index: false };

export const ID: Field = { type: 'keyword', value: (_, id) => id };

export const VEHICLE_ID: Field = {
  type: 'keyword',
  value: (row) => row.vehicleId || undefined,
  mapping: { fields: { text: { type: 'text', norms: false } } },
};

export const PLACE = { type: 'place', value: (row: Point): Point => row, indexedAs: 'coords' } as const;

export const PROFILE_FIELDS = {
  owner: { type: 'keyword', value: ({ profile }) => shownOwner(profile.owner) },
  tags: { type: 'keyword', value: ({ profile }) => (profile.tags.length > 0 ? profile.tags : undefined) },
} satisfies Fields<Row>;

export const FENCE_FIELDS = {
  fenceId: { type: 'keyword', value: (row) => readFenceLabel(row.fenceLabel).id },
  fenceName: { type: 'keyword', value: (row) => readFenceLabel(row.fenceLabel).name },
} satisfies Fields<{ fenceLabel: string }>;

/** The fields of a record that has the column `endMs`. */
export const SPAN_FIELDS = {
  start: { type: 'date', value: (row) => row.timeMs },
  end: { type: 'date', value: ({ endMs }) => (endMs === Infinity ? null : endMs) },
  durationSeconds: {
    type: 'double',
    value: ({ timeMs, endMs }) => (endMs === Infinity ? null : (endMs - timeMs) / 1000),
  },
  open: { type: 'boolean', value: (row) => row.endMs === Infinity, isIndexOnly: true },
} satisfies Fields<{ timeMs: number; endMs: number }>;

export function shownOwner(owner: string): string | undefined {
  return owner === NO_OWNER ? undefined : owner;
}
