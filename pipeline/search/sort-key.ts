import type { SortKey } from '../ports/history.ts';
import { foreignCursor } from './foreign-cursor.ts';

/** A key comes back from users inside a cursor, so it may be anything. */
export function checkSortKey(key: SortKey | undefined, types: readonly ('number' | 'string')[]): void {
  const fits = (part: unknown, place: number): boolean =>
    types[place] === 'number' ? Number.isSafeInteger(part) : typeof part === 'string';
  if (key === undefined || (Array.isArray(key) && key.length === types.length && key.every(fits))) return;
  throw foreignCursor();
}
