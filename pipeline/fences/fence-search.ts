import type { Fence } from '../../schemas/fence.ts';
import type { FenceFilter } from '../../schemas/fence-query.ts';
import type { Page, PageQuery } from '../../schemas/query.ts';
import { KEY_SEPARATOR } from '../../schemas/scalars.ts';
import type { Access } from '../access/access.ts';
import { readPoint } from '../search/area.ts';
import { pageSize, readCursor, toPage } from '../search/paging.ts';
import type { Context } from '../stream/context.ts';
import { visitMatches } from './fence-filter.ts';
import { metersToFence } from './fence-reach.ts';
import { showFence } from './fences.ts';
import type { LiveFence } from './live-fence.ts';

type Key = [distanceMeters: number, name: string];
type FoundFence = Fence & { distanceMeters?: number };

/** By id or, with `near`, by the distance to their nearest part, which is 0 from inside. */
export async function searchFences(
  context: Context,
  access: Access,
  query: FenceFilter & PageQuery,
): Promise<Page<FoundFence>> {
  await context.syncCatalogue();
  const center = query.near === undefined ? undefined : readPoint(query.near, 'near');
  const after = readCursor(query.cursor, ['number', 'string']) as Key | undefined;
  const limit = pageSize(query);

  let best: { item: LiveFence; key: Key }[] = [];
  let worstKept: Key | undefined;
  const trim = (): void => {
    best.sort((a, b) => compare(a.key, b.key));
    // A fence that is edited during the search can be met twice.
    best = best.filter(({ key }, place) => key[1] !== best[place + 1]?.key[1]).slice(0, limit + 1);
    worstKept = best[limit]?.key;
  };
  await visitMatches(context, access, query, (fence) => {
    const distance = center ? metersToFence(fence, center.latitude, center.longitude) : 0;
    const key: Key = [distance, fence.owner ? fence.id + KEY_SEPARATOR + fence.owner : fence.id];
    if ((after && compare(key, after) <= 0) || (worstKept && compare(key, worstKept) > 0)) return;
    if (best.push({ item: fence, key }) > 4 * limit) trim();
  });
  trim();
  const matches = best.map(({ item, key }) => {
    const fence = showFence(item.definition, access);
    return { key, item: center ? { ...fence, distanceMeters: Math.round(key[0] * 10) / 10 } : fence };
  });
  return toPage(matches, limit);
}

function compare(a: Key, b: Key): number {
  return a[0] - b[0] || (a[1] < b[1] ? -1 : Number(a[1] > b[1]));
}
