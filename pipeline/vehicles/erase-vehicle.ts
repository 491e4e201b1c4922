import { tetherId } from '../../schemas/fence.ts';
import { RECORDS } from '../../schemas/records/all.ts';
import { type Access, maySee } from '../access/access.ts';
import type { CatalogueEntry } from '../fences/catalogue-records.ts';
import { editCatalogue } from '../fences/edit-catalogue.ts';
import { withFenceLocks } from '../fences/fence-locks.ts';
import { eraseLinks } from '../links/storage/link-rows.ts';
import { awaitBarrier, BARRIERS } from '../stream/barriers.ts';
import { partitionOf } from '../stream/blocks/partitioning.ts';
import type { Context } from '../stream/context.ts';
import { packErasure } from '../stream/signals.ts';
import { noSuchVehicle } from './vehicles.ts';

const MAX_WAIT_MS = 5000;

/**
 * Erases a vehicle's positions, alerts, visits, deliveries, registration, tether, device keys and links. An owner who
 * no longer has the vehicle erases only what is theirs, and the vehicle goes on as it is.
 */
export async function eraseVehicle(context: Context, access: Access, vehicleId: string): Promise<void> {
  const { catalogue, runtime } = context;
  await awaitBarrier(context, BARRIERS.positionsJudged, MAX_WAIT_MS);
  await context.syncCatalogue();
  const keepsVehicle = !maySee(access, catalogue.profileOf(vehicleId).owner);
  const isKnown =
    !keepsVehicle &&
    (catalogue.registration(vehicleId) ?? (await runtime.cells.lastPositions([vehicleId]))[0]);
  if (!isKnown && !(await isInHistory(context, access, vehicleId))) throw noSuchVehicle(vehicleId);

  const linksOwner = keepsVehicle ? access.owner : undefined;
  // Links go first, so that none is left to follow the vehicle's next life if this is cut short.
  await eraseLinks(runtime.store, vehicleId, linksOwner);
  const partition = partitionOf(vehicleId, runtime.log.partitionCount('positions'));
  const value = packErasure({ vehicleId, owner: access.owner, keepsVehicle });
  await runtime.log.append([{ topic: 'positions', partition, value, weight: 0 }]);
  const tethers = catalogue.fencesWithId(tetherId(vehicleId)).filter(({ owner }) => maySee(access, owner));
  const keys = catalogue
    .keys()
    .filter((key) => key.vehicleId === vehicleId && (!keepsVehicle || maySee(access, key.owner)));
  const entries: CatalogueEntry[] = [
    ...tethers.map(({ owner, id }): CatalogueEntry => ({ kind: 'fence', owner, id })),
    ...keys.map(({ id }): CatalogueEntry => ({ kind: 'key', id })),
  ];
  // These edits come after the erasure in the log, so they raise no alerts for the vehicle.
  if (!keepsVehicle) entries.push({ kind: 'vehicle', id: vehicleId });
  await withFenceLocks(context, tethers, () => editCatalogue(context, entries));
  await awaitBarrier(context, BARRIERS.erasuresDone, MAX_WAIT_MS);
  // Some may have been made meanwhile.
  await eraseLinks(runtime.store, vehicleId, linksOwner);
}

/** A key must not learn of a vehicle that it has never had, so it may erase only one that it has records of. */
async function isInHistory(context: Context, { owner }: Access, vehicleId: string): Promise<boolean> {
  const { history } = context.runtime;
  await awaitBarrier(context, [...BARRIERS.historyWritten, ...BARRIERS.rejectionsWritten], MAX_WAIT_MS);
  await history.refresh();
  const query = { owner, vehicleId, limit: 1 };
  const found = await Promise.all(RECORDS.map((record) => history.search(record, query)));
  return found.some(({ matches }) => matches.length > 0);
}
