import type { Fence } from '../../schemas/fence.ts';
import type { FenceFilter } from '../../schemas/fence-query.ts';
import { KEY_SEPARATOR } from '../../schemas/keys.ts';
import type { Page, PageQuery } from '../../schemas/query.ts';
import type { Access } from '../access/access.ts';
import { readPoint } from '../search/area.ts';
import { PagePicker } from '../search/page-picker.ts';
import { pageSize, readCursor } from '../search/paging.ts';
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
  const picker = new PagePicker<{ fence: LiveFence; meters: number }, Key>(pageSize(query), after, compare);
  await visitMatches(context, access, query, (fence) => {
    const meters = center ? metersToFence(fence, center.latitude, center.longitude) : 0;
    picker.offer({ fence, meters }, [
      meters,
      fence.owner ? fence.id + KEY_SEPARATOR + fence.owner : fence.id,
    ]);
  });
  const { items, next } = picker.page();
  const found = items.map(({ fence, meters }) => {
    const shown = showFence(fence.definition, access);
    return center ? { ...shown, distanceMeters: Math.round(meters * 10) / 10 } : shown;
  });
  return { items: found, next };
}

function compare(a: Key, b: Key): number {
  return a[0] - b[0] || (a[1] < b[1] ? -1 : Number(a[1] > b[1]));
}
