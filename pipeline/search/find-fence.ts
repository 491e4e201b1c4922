import { NO_OWNER } from '../../schemas/keys.ts';
import { Refusal } from '../../schemas/refusal.ts';
import type { Access } from '../access/access.ts';
import type { LiveFence } from '../fences/live-fence.ts';
import type { Context } from '../stream/context.ts';
import { show } from '../text/values.ts';

/** An owner finds their own fence. An admin finds their own or, failing that, an owner's, if only one has that id. */
export function findFence({ catalogue }: Context, access: Access, id: string, field = 'id'): LiveFence {
  const own = catalogue.fence(access.owner ?? NO_OWNER, id);
  if (own) return own;
  const others = access.owner === undefined ? catalogue.fencesWithId(id) : [];
  if (others.length === 1) return others[0];
  if (others.length > 1) {
    throw new Refusal(
      'conflict',
      `Several owners have a fence ${show(id)}. Say whose with ?owner=.`,
      'owner',
    );
  }
  throw new Refusal('not-found', `There is no fence ${show(id)}.`, field);
}
