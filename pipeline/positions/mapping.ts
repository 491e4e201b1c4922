import type { Mapping, Source } from '../../schemas/mapping.ts';
import { isBlank, isObject, type JsonObject } from '../text/values.ts';

export type Getter = (record: unknown, key?: string | null) => unknown;

const compiled = new WeakMap<Mapping, [string, Getter][]>();

/** The record with each mapped field set under our name for it. */
export function applyMapping(mapping: Mapping, value: unknown, key?: string | null): unknown {
  if (typeof value !== 'object' || value === null) return value;
  const mapped: JsonObject = isObject(value) ? { ...value } : {};
  for (const [field, get] of gettersOf(mapping)) {
    const found = get(value, key);
    if (found !== undefined) mapped[field] = found;
  }
  return mapped;
}

/** Each mapped field, with the function that finds it in a record. */
export function gettersOf(mapping: Mapping): [string, Getter][] {
  let getters = compiled.get(mapping);
  if (!getters) {
    const fields = Object.entries(mapping).filter(([field]) => field !== 'list');
    getters = fields.map(([field, source]) => [
      field,
      field === 'attributes' && isObject(source)
        ? objectGetter(source as Record<string, Source>)
        : getter(source as Source),
    ]);
    compiled.set(mapping, getters);
  }
  return getters;
}

/** The path to the list that holds the records, if the mapping names one. */
export function listOf(mapping: Mapping): string | undefined {
  return mapping.list as string | undefined;
}

/** The items of the list at a path, in which `*` stands for every item or member. Undefined if there is no list there. */
export function itemsAt(document: unknown, path: string): unknown[] | undefined {
  let found = [document];
  for (const step of path.split('.')) {
    found = found.flatMap((parent) => (step === '*' ? Object.values(parent ?? {}) : [child(parent, step)]));
  }
  const lists = found.filter(Array.isArray);
  return lists.length > 0 ? lists.flat() : undefined;
}

/** Every name and number that a mapping reads from. */
export function placesOf(mapping: Mapping): (string | number)[] {
  const places: (string | number)[] = [];
  mapSources(mapping, (source) => {
    if (typeof source !== 'object') places.push(source);
    else if ('from' in source) places.push(source.from);
    return source;
  });
  return places;
}

/** The same mapping with each source changed. */
export function mapSources(sources: object, change: (source: Source) => Source, isNested = false): Mapping {
  const changed = Object.entries(sources).map(([field, source]) => {
    if (field === 'list' && !isNested) return [field, source];
    const isGroup = field === 'attributes' && !isNested && isObject(source);
    return [field, isGroup ? mapSources(source, change, true) : change(source)];
  });
  return Object.fromEntries(changed);
}

function objectGetter(sources: Record<string, Source>): Getter {
  const getters = Object.entries(sources).map(([name, source]) => [name, getter(source)] as const);
  return (record, key) => {
    const found = getters.map(([name, get]) => [name, get(record, key)]);
    const given = found.filter(([, value]) => value !== undefined);
    return given.length > 0 ? Object.fromEntries(given) : undefined;
  };
}

function getter(source: Source): Getter {
  if (typeof source === 'number') return (record) => child(record, String(source - 1));
  if (source === '$key' || source === '$topic') return (_record, key) => key ?? undefined;
  const level = typeof source === 'string' && /^\$topic\.([1-9]\d*)$/.exec(source)?.[1];
  if (level) return (_record, key) => key?.split('/')[Number(level) - 1];
  if (typeof source === 'string') return pathGetter(source);
  if ('value' in source) return () => source.value;
  const get = getter(source.from);
  if (source.equals === undefined) return get;
  // Compared as text, because a file's cells have no types.
  const wanted = String(source.equals);
  return (record, key) => {
    const found = get(record, key);
    return isBlank(found) ? undefined : typeof found !== 'object' && String(found) === wanted;
  };
}

export function pathGetter(path: string): Getter {
  const steps = path.split('.');
  return (record) => {
    let found = record;
    for (const step of steps) found = child(found, step);
    // A name may hold points of its own.
    return found === undefined ? child(record, path) : found;
  };
}

function child(parent: unknown, name: string): unknown {
  if (typeof parent !== 'object' || parent === null || !Object.hasOwn(parent, name)) return undefined;
  return (parent as JsonObject)[name];
}
