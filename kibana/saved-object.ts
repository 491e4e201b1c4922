/**
 * The format version that we write for each type of object. Kibana migrates older formats and refuses newer ones.
 * If an object names no version, Kibana runs every old migration on it. Kibana reads the formats of its own major
 * version and the one before, so these work from 8.9 to 9.x.
 */
const TYPE_VERSIONS = {
  'index-pattern': '8.0.0',
  search: '8.0.0',
  map: '8.4.0',
  dashboard: '8.9.0',
} as const;
const CORE_VERSION = '8.8.0';

type ObjectType = keyof typeof TYPE_VERSIONS;

export interface SavedObject {
  type: ObjectType;
  id: string;
  attributes: Record<string, unknown>;
  references: Reference[];
  coreMigrationVersion: string;
  typeMigrationVersion: string;
}

/**
 * An import may change an object's id, and Kibana then updates it only in references. So everything else must point
 * to the object by the reference's `name`.
 */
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
