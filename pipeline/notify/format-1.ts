import type { Destination } from '../../schemas/fence.ts';
import type { DeletedFence } from './former-destinations.ts';

/** Format 1 kept the destinations that each edit of a fence took away, oldest first. */
export type Format1Edits = { untilMs: number; notify: Destination[]; deleted?: boolean }[];

/** If the last edit was no deletion, the fence still exists, or it had no destinations when it was deleted. */
export function readFormat1Edits(edits: Format1Edits): DeletedFence {
  const { untilMs, notify, deleted } = edits[edits.length - 1];
  return { deletedAtMs: untilMs, notify: deleted ? notify : [] };
}
