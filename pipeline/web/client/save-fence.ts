import type { Fence } from '../../../schemas/fence.ts';
import { FencelineError } from '../../client/connection.ts';
import { api, pathOf, request } from './api.ts';
import { mergeEdit } from './merge-edit.ts';

export type SavedFence = Fence & { warnings?: string[] };

/** Why an edit was not saved. With no `stored`, the fence has been deleted. */
export interface Conflict {
  stored?: { fence: Fence; etag: string };
  fields: (keyof Fence)[];
}

const MAX_ATTEMPTS = 5;

/**
 * Saves what the user changed, and keeps what others have changed since the form was opened. Where the two disagree it
 * saves nothing and returns the conflict, unless that is the one that the user has seen and `overruled`.
 */
export async function saveEdit(
  opened: Fence,
  edited: Fence,
  overruled?: Conflict,
): Promise<{ saved: SavedFence } | { conflict: Conflict }> {
  for (let attempt = 1; ; attempt++) {
    const stored = await readStored(opened);
    const { fence, conflicts } = mergeEdit(opened, edited, stored?.fence ?? opened);
    const isOverruled = overruled !== undefined && overruled.stored?.etag === stored?.etag;
    if ((!stored || conflicts.length > 0) && !isOverruled) return { conflict: { stored, fields: conflicts } };
    try {
      const saved = await api<SavedFence>(pathOf('fences', opened.id), {
        method: 'PUT',
        query: { owner: opened.owner },
        headers: stored ? { 'if-match': stored.etag } : { 'if-none-match': '*' },
        body: fence,
      });
      return { saved };
    } catch (error) {
      if (!hasStatus(error, 412) || attempt === MAX_ATTEMPTS) throw error;
    }
  }
}

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof FencelineError && error.status === status;
}

export async function readStored({ id, owner }: Fence): Promise<Conflict['stored']> {
  try {
    const response = await request(pathOf('fences', id), { query: { owner } });
    const fence: Fence = await response.json();
    // A proxy that compresses the reply may add W/ or -gzip to the ETag.
    const etag = `"${/\d+/.exec(response.headers.get('etag') ?? '')}"`;
    // Once an admin's own fence is deleted, the same request finds an owner's fence of that id.
    return fence.owner === owner ? { fence, etag } : undefined;
  } catch (error) {
    if (hasStatus(error, 404) || hasStatus(error, 409)) return undefined;
    throw error;
  }
}
