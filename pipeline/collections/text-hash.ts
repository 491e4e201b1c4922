const OFFSET_BASIS = 0x811c9dc5 | 0;

/** The FNV-1a hash. Never change it: it decides partitions, and the stored hashes of fences depend on it. */
export function fnv1a(text: string, start: number, end: number, basis = OFFSET_BASIS): number {
  let hash = basis;
  for (let index = start; index < end; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash;
}

/**
 * FNV-1a with its well-mixed high bits folded into the low ones, for hash tables that use only the low bits. Its
 * results are stored too, so it must not change either.
 */
export function hashText(text: string, start = 0, end = text.length, basis = OFFSET_BASIS): number {
  const hash = fnv1a(text, start, end, basis);
  return hash ^ (hash >>> 16);
}
