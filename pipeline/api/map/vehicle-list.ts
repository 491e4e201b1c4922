import type { VehicleRow, VehicleRowsQuery } from '../../../schemas/map.ts';
import type { Page } from '../../../schemas/query.ts';
import { type Access, maySee } from '../../access/access.ts';
import { Pacer } from '../../concurrency/pacer.ts';
import { pageSize } from '../../search/paging.ts';
import type { Context } from '../../stream/context.ts';
import { ageMs, isPlaced } from '../../vehicles/last-position.ts';
import { idTest } from '../../vehicles/live-search-filters.ts';
import { showVehicle } from '../../vehicles/show-vehicle.ts';
import type { Breaching } from './breaching.ts';
import { isExactly, pickerByName, readNameCursor } from './name-order.ts';

const RANKS = { exact: 0, breaching: 1, registered: 2, unregistered: 3 };
const IDS_PER_STEP = 1000;

/** Those in breach come first, and then the others by name. Those that were never registered come last, by id. */
export async function listVehicleRows(
  context: Context,
  access: Access,
  query: VehicleRowsQuery,
  breaching: Breaching,
): Promise<Page<VehicleRow>> {
  await context.syncCatalogue();
  const { catalogue, runtime } = context;
  const { q, tag, state } = query;
  const breachingIds = await breaching.vehicleIds(access.owner);
  const passes = idTest(catalogue, { q, tag, retired: state === 'retired' }) ?? (() => true);
  const picker = pickerByName<string>(query);
  const pacer = new Pacer();
  const ranked = await rankedIds(context, access, query, breachingIds);
  const ids = [...ranked];
  for (let start = 0; start < ids.length; start += IDS_PER_STEP) {
    let some = ids.slice(start, start + IDS_PER_STEP).filter(passes);
    if (state === 'unreported') {
      const positions = await runtime.cells.lastPositions(some);
      some = some.filter((_, place) => !isPlaced(positions[place]));
    }
    for (const id of some) {
      const name = catalogue.registration(id)?.name ?? id;
      const usual = breachingIds.has(id) ? RANKS.breaching : RANKS.registered;
      picker.offer(id, [isExactly(q, id, name) ? RANKS.exact : usual, name, id]);
    }
    if (pacer.isDue(IDS_PER_STEP)) await pacer.pause();
  }
  if (access.owner === undefined && !state && !tag && picker.page().next === null) {
    const after = readNameCursor(query);
    const rest = await runtime.cells.list(
      { afterId: after?.[0] === RANKS.unregistered ? after[2] : undefined, limit: pageSize(query) + 1 },
      ({ vehicleId }) => !ranked.has(vehicleId) && passes(vehicleId),
    );
    for (const { vehicleId } of rest) picker.offer(vehicleId, [RANKS.unregistered, '', vehicleId]);
  }
  const { items, next } = picker.page();
  return { items: await rowsOf(context, items, breachingIds), next };
}

/** The vehicles that can be put in order from memory: all of an owner's, but not those that an admin never registered. */
async function rankedIds(
  { catalogue, runtime }: Context,
  access: Access,
  { q, state }: VehicleRowsQuery,
  breachingIds: ReadonlySet<string>,
): Promise<ReadonlySet<string>> {
  if (state === 'breaching')
    return new Set([...breachingIds].filter((id) => maySee(access, catalogue.profileOf(id).owner)));
  if (access.owner !== undefined) return catalogue.vehiclesOf(access.owner);
  const [typed] = q?.trim() ? await runtime.cells.lastPositions([q.trim()]) : [];
  return new Set([...catalogue.registeredVehicles(), ...breachingIds, ...(typed ? [typed.vehicleId] : [])]);
}

async function rowsOf(
  { catalogue, runtime }: Context,
  ids: readonly string[],
  breachingIds: ReadonlySet<string>,
): Promise<VehicleRow[]> {
  const positions = await runtime.cells.lastPositions(ids);
  return ids.map((vehicleId, place) => {
    const last = positions[place];
    const { name, owner, retired, speed } = showVehicle(catalogue, vehicleId, last);
    const ageSeconds = isPlaced(last) ? Math.max(0, Math.round(ageMs(last, Date.now()) / 1000)) : undefined;
    return { vehicleId, name, owner, retired, speed, ageSeconds, isBreaching: breachingIds.has(vehicleId) };
  });
}
