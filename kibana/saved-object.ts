/**
 * The version of each type's stored shape that we write. Kibana migrates older shapes forward, refuses newer
 * ones, and replays every old migration on an object that names none. It reads those of its own major
 * version and the one before, so these serve 8.9 to 9.x.
 */
const TYPE_VERSIONS = {
  'index-pattern': '8.0.0',
  search: '8.0.0',
  map: '8.4.0',
  dashboard: '8.9.0',
} as const;
const CORE_VERSION = '8.8.0';

export type ObjectType = keyof typeof TYPE_VERSIONS;

export interface SavedObject {
  type: ObjectType;
  id: string;
  attributes: Record<string, unknown>;
  references: Reference[];
  coreMigrationVersion: string;
  typeMigrationVersion: string;
}

/** An import may change ids, and rewrites them only here. So all else points to an object by this `name`. */
export interface Reference {
  type: ObjectType;
  id: string;
  name: string;
}

export const EMPTY_QUERY = { language: 'kuery', query: '' } as const;

export function savedObject(
  type: ObjectType,
  id: string,
  attributes: Record<string, unknown>,
  references: Reference[],
): SavedObject {
  const versions = { coreMigrationVersion: CORE_VERSION, typeMigrationVersion: TYPE_VERSIONS[type] };
  return { type, id, attributes, references, ...versions };
}
