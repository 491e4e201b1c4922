import { useState } from 'preact/hooks';
import type { Page } from '../../../schemas/query.ts';
import type { Query } from './api.ts';
import { type Resource, useResource } from './hooks.ts';

export const PAGE_ROWS = 50;

export interface Pages<Item, Extra = unknown> extends Resource<Page<Item> & Extra> {
  /** Counts from 1. */
  number: number;
  /** Each is undefined where there is no such page. */
  previous?(): void;
  next?(): void;
}

/** One page of a list, kept fresh. Another query starts at the first page again. */
export function usePages<Item, Extra = unknown>(
  path: string,
  query: Query = {},
  refreshMs?: number,
): Pages<Item, Extra> {
  const key = JSON.stringify([path, query]);
  const [turned, setTurned] = useState({ key, cursors: [] as string[] });
  if (turned.key !== key) setTurned({ key, cursors: [] });
  const cursors = turned.key === key ? turned.cursors : [];
  const page = useResource<Page<Item> & Extra>(
    path,
    { limit: PAGE_ROWS, ...query, cursor: cursors.at(-1) },
    refreshMs,
  );
  const next = page.value?.next;
  return {
    ...page,
    number: cursors.length + 1,
    previous: cursors.length > 0 ? () => setTurned({ key, cursors: cursors.slice(0, -1) }) : undefined,
    next: next ? () => setTurned({ key, cursors: [...cursors, next] }) : undefined,
  };
}
