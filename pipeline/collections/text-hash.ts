const OFFSET_BASIS = 0x811c9dc5 | 0;

/** FNV-1a. Partitions and stored hashes of fences follow from it, so it can never change. */
export function fnv1a(text: string, start: number, end: number, basis = OFFSET_BASIS): number {
  let hash = basis;
  for (let index = start; index < end; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash;
}

/** For a table that takes the low bits: the well-mixed high ones are folded into them. It is stored too. */
export function hashText(text: string, start = 0, end = text.length, basis = OFFSET_BASIS): number {
  const hash = fnv1a(text, start, end, basis);
  return hash ^ (hash >>> 16);
}
