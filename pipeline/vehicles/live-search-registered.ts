import { compareIds, SortedIds } from '../collections/sorted-ids.ts';
import { Pacer } from '../concurrency/pacer.ts';
import type { Catalogue } from '../fences/catalogue.ts';
import type { IdTest } from './live-search-filters.ts';

/** An owner with more vehicles than this has them picked from everyone's, rather than sorted for each page. */
const MAX_SORTED_PER_PAGE = 10_000;
const IDS_PER_STEP = 1024;

const sortedIdsByCatalogue = new WeakMap<Catalogue, SortedIds>();

export interface RegisteredQuery {
  owner: string | undefined;
  passesId: IdTest | undefined;
  afterId: string | undefined;
  limit: number;
}

/** The ids of registered vehicles, in order. */
export async function registeredAfter(
  catalogue: Catalogue,
  { owner, passesId, afterId, limit }: RegisteredQuery,
): Promise<string[]> {
  const owned = owner === undefined ? undefined : catalogue.vehiclesOf(owner);
  const passes = (vehicleId: string): boolean =>
    (!owned || owned.has(vehicleId)) && (passesId?.(vehicleId) ?? true);
  if (owned && owned.size <= MAX_SORTED_PER_PAGE) {
    return [...owned]
      .filter((id) => compareIds(id, afterId ?? '') > 0 && passes(id))
      .sort(compareIds)
      .slice(0, limit);
  }
  const found: string[] = [];
  const pacer = new Pacer();
  for (let lastId = afterId; ; ) {
    const ids = await sortedIdsOf(catalogue).after(lastId, IDS_PER_STEP);
    found.push(...ids.filter(passes));
    if (found.length >= limit || ids.length < IDS_PER_STEP) return found.slice(0, limit);
    lastId = ids.at(-1);
    if (pacer.isDue(ids.length)) await pacer.pause();
  }
}

function sortedIdsOf(catalogue: Catalogue): SortedIds {
  const known = sortedIdsByCatalogue.get(catalogue);
  if (known) return known;
  const ids = new SortedIds(catalogue.registeredVehicles(), (id) => catalogue.registration(id) !== undefined);
  catalogue.onChange(({ vehicleId }) => {
    if (vehicleId !== undefined) ids.touch(vehicleId);
  });
  sortedIdsByCatalogue.set(catalogue, ids);
  return ids;
}
