/** A flattened field fails its document on a key with a NUL in it, and reads dots and stars as syntax. */
const PLAIN_KEY = /^[\p{L}\p{N}_-]{1,100}$/u;
/** Below a flattened field's own limit of 20. */
const MAX_INDEXED_DEPTH = 10;
/** The templates' `ignore_above`. */
const MAX_INDEXED_LENGTH = 256;

/**
 * A document's fields for an object of the user's. What a flattened field can safely take goes under `name`,
 * and if that is not all of it, the whole goes under `name_json` as unindexed text.
 */
export function userDataFields(name: string, data: Record<string, unknown>): Record<string, unknown> {
  const entries = Object.entries(data);
  const plain = entries.filter(([key, value]) => isPlain(key, value, 1));
  if (plain.length === entries.length) return { [name]: data };
  return { [name]: Object.fromEntries(plain), [`${name}_json`]: JSON.stringify(data) };
}

/** Whether a term query is sure to find every document whose top-level `key` reads as `text`. */
export function isSearchable(key: string, text: string): boolean {
  return PLAIN_KEY.test(key) && text.length <= MAX_INDEXED_LENGTH && !/^(null$|[[{])/.test(text);
}

function isPlain(key: string, value: unknown, depth: number): boolean {
  if (!PLAIN_KEY.test(key)) return false;
  if (typeof value !== 'object' || value === null) return true;
  return depth < MAX_INDEXED_DEPTH && Object.entries(value).every(([k, v]) => isPlain(k, v, depth + 1));
}
