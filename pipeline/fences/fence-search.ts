import type { Fence } from '../../schemas/fence.ts';
import type { AreaQuery, Page, PageQuery, TimeQuery } from '../../schemas/query.ts';
import { KEY_SEPARATOR } from '../../schemas/scalars.ts';
import type { Access } from '../access/access.ts';
import { Pacer } from '../concurrency/pacer.ts';
import { boxAround, boxesOverlap, isCircle } from '../geo/box.ts';
import { readArea, type SearchArea } from '../search/area.ts';
import { hasAttributes } from '../search/attribute-match.ts';
import { namedFilters, readTimeRange } from '../search/filters.ts';
import { pageSize, readCursor, toPage } from '../search/paging.ts';
import type { Context } from '../stream/context.ts';
import { fencesMeet, metersToFence } from './fence-reach.ts';
import { showFence } from './fences.ts';
import type { LiveFence } from './live-fence.ts';

const STEPS_PER_FENCE = 4;

type Key = [distanceMeters: number, name: string];
type FoundFence = Fence & { distanceMeters?: number };

/** By id or, with `near`, by the distance to their nearest part, which is 0 from inside. */
export async function searchFences(
  context: Context,
  access: Access,
  query: AreaQuery & TimeQuery & PageQuery,
): Promise<Page<FoundFence>> {
  await context.syncCatalogue();
  const area = readArea(context, access, query);
  const { center } = area;
  const reaches = reachTest(area);
  const properties = namedFilters(query, 'prop');
  const { fromMs = -Infinity, toMs = Infinity } = readTimeRange(query, context.settings.timeZone);
  const isTimed = query.from !== undefined || query.to !== undefined;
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
  const pacer = new Pacer();
  for (const fence of context.catalogue.fences(access.owner)) {
    if (pacer.isDue(STEPS_PER_FENCE)) await pacer.pause();
    if (!hasAttributes(fence.properties, properties) || !reaches(fence)) continue;
    const distance = center ? metersToFence(fence, center.latitude, center.longitude) : 0;
    const key: Key = [distance, fence.owner ? fence.id + KEY_SEPARATOR + fence.owner : fence.id];
    if ((after && compare(key, after) <= 0) || (worstKept && compare(key, worstKept) > 0)) continue;
    if (isTimed && fence.arming && !fence.arming.isArmedDuring(fromMs, toMs)) continue;
    if (best.push({ item: fence, key }) > 4 * limit) trim();
  }
  trim();
  const matches = best.map(({ item, key }) => {
    const fence = showFence(item.definition, access);
    return { key, item: center ? { ...fence, distanceMeters: Math.round(key[0] * 10) / 10 } : fence };
  });
  return toPage(matches, limit);
}

function reachTest({ shortlist, fence: other }: SearchArea): (fence: LiveFence) => boolean {
  if (!shortlist) return () => true;
  if (other) return (fence) => fencesMeet(fence, other);
  if (!isCircle(shortlist)) return (fence) => fence.shape.touchesBox(shortlist);
  const box = boxAround(shortlist);
  return (fence) =>
    boxesOverlap(box, fence.shape.box) &&
    metersToFence(fence, shortlist.latitude, shortlist.longitude) <= shortlist.radiusMeters;
}

function compare(a: Key, b: Key): number {
  return a[0] - b[0] || (a[1] < b[1] ? -1 : Number(a[1] > b[1]));
}
