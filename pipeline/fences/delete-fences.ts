import type { DeletedFences, FenceDeletion, FenceFilter } from '../../schemas/fence-query.ts';
import { NO_OWNER } from '../../schemas/keys.ts';
import { Refusal } from '../../schemas/refusal.ts';
import type { Access } from '../access/access.ts';
import type { Context } from '../stream/context.ts';
import { awaitJudged, editCatalogue } from './edit-catalogue.ts';
import { visitMatches } from './fence-filter.ts';
import { withFenceLocks } from './fence-locks.ts';
import type { LiveFence } from './live-fence.ts';

/**
 * Deletes the fences that pass a filter. The caller must list them or say how many they are, so that a filter that
 * came out empty cannot delete everything. An admin deletes an owner's fences only by naming that owner.
 */
export async function deleteFences(
  context: Context,
  access: Access,
  filter: FenceFilter,
  { ids, count }: FenceDeletion,
): Promise<DeletedFences> {
  if (filter.near !== undefined && filter.radiusMeters === undefined)
    throw new Refusal('invalid', 'near needs radiusMeters here, to say how near.', 'radiusMeters');
  await awaitJudged(context);
  await context.syncCatalogue();
  const owner = access.owner ?? NO_OWNER;
  const listed = ids && new Set(ids);
  const found = new Map<string, LiveFence>();
  await visitMatches(context, access, filter, (fence) => {
    if (fence.owner === owner && (listed?.has(fence.id) ?? true)) found.set(fence.id, fence);
  });
  if (count === undefined ? !ids : count !== found.size) {
    const whose = access.owner === undefined ? " An owner's fences need ?owner=." : '';
    const mend = `To delete them, send {"count":${found.size}}.${whose}`;
    const message = `Nothing was deleted. The number of fences that match is ${found.size}. ${mend}`;
    throw new Refusal(count === undefined ? 'invalid' : 'conflict', message, 'count');
  }
  const fences = [...found.values()];
  await withFenceLocks(context, fences, async () => {
    await context.syncCatalogue();
    if (fences.some((fence) => context.catalogue.fence(owner, fence.id) !== fence))
      throw new Refusal(
        'conflict',
        'Some of these fences have just changed, so nothing was deleted. Try again.',
      );
    await editCatalogue(
      context,
      fences.map(({ id }) => ({ kind: 'fence', owner, id })),
    );
  });
  return { deleted: found.size, missing: [...(listed ?? [])].filter((id) => !found.has(id)) };
}
