import { DEFAULT_PAGE_SIZE, type Page, type PageQuery } from '../../schemas/query.ts';
import type { SortKey } from '../ports/history.ts';
import { foreignCursor } from './foreign-cursor.ts';

export function pageSize(query: PageQuery): number {
  return query.limit ?? DEFAULT_PAGE_SIZE;
}

function writeCursor(key: SortKey): string {
  return Buffer.from(JSON.stringify(key)).toString('base64url');
}

/** `types` says what each part of the key must be, where the caller knows. */
export function readCursor(
  cursor: string | undefined,
  types?: readonly ('string' | 'number')[],
): SortKey | undefined {
  if (cursor === undefined) return undefined;
  const key = parse(Buffer.from(cursor, 'base64url').toString());
  const isKey =
    Array.isArray(key) && key.every((part) => typeof part === 'string' || typeof part === 'number');
  if (isKey && (!types || types.join() === key.map((part) => typeof part).join())) return key;
  throw foreignCursor();
}

/** Takes up to one match more than fits, which shows that there is a next page. */
export function toPage<Item>(matches: readonly { item: Item; key: SortKey }[], limit: number): Page<Item> {
  return {
    items: matches.slice(0, limit).map(({ item }) => item),
    next: matches.length > limit ? writeCursor(matches[limit - 1].key) : null,
  };
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
