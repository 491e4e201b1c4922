import { setTimeout as sleep } from 'node:timers/promises';
import type { Visit } from '../../schemas/alert.ts';
import { NO_OWNER } from '../../schemas/keys.ts';
import type { LiveVehicle } from '../../schemas/live-vehicle.ts';
import { VISITS } from '../../schemas/records/visit.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { type Registration, type StoredRegistration, VehicleChange } from '../../schemas/vehicle.ts';
import { type Access, maySee } from '../access/access.ts';
import { awaitJudged, editCatalogue } from '../fences/edit-catalogue.ts';
import { checkVehicleLimits } from '../fences/fence-limits.ts';
import { addPresentGaps } from '../history/open-visits.ts';
import { scanHistory } from '../history/scan-history.ts';
import type { Context } from '../stream/context.ts';
import { checkSchema } from '../text/check-schema.ts';
import { readItems } from '../text/items.ts';
import { idFault, isObject, show } from '../text/values.ts';
import type { LastPosition } from './last-position.ts';
import { newOwnVehicles, notYours } from './own-vehicles.ts';
import { showVehicle } from './show-vehicle.ts';

const MAX_HISTORY_WAIT_MS = 5000;

/** Its visits and breaches are null while the history does not answer. */
export type VehicleDetail = LiveVehicle & { visits: Visit[] | null; breaches: Visit[] | null };

/** Sets the fields that each change names, and keeps the others. All are saved or none. */
export async function registerVehicles(
  context: Context,
  access: Access,
  values: readonly unknown[],
): Promise<Registration[]> {
  const { catalogue } = context;
  const isJudged = await awaitJudged(context);
  await context.syncCatalogue();
  const changed = new Map<string, StoredRegistration>();
  const changes = await readItems(values, 'vehicle', readChange);
  const added = await newOwnVehicles(
    context,
    access,
    changes.map(({ vehicleId }) => vehicleId),
    isJudged,
  );
  const registrations = await readItems(changes, 'vehicle', (value) => {
    const { vehicleId, ...change } = value as (typeof changes)[number];
    const before: StoredRegistration | undefined =
      changed.get(vehicleId) ?? catalogue.registration(vehicleId) ?? added.get(vehicleId);
    if (!maySee(access, before?.owner)) throw notYours(vehicleId, access.owner as string);
    const after = withChange(before ?? { vehicleId, tags: [] }, change, access);
    if (after.owner !== before?.owner && access.role !== 'admin') {
      throw new Refusal('forbidden', 'Only an admin gives a vehicle its owner.', 'owner');
    }
    // Positions that are still on their way would be stored as the next owner's.
    if (before?.owner !== undefined && after.owner !== before.owner && !isJudged) {
      throw new Refusal(
        'busy',
        'The owner cannot change until earlier positions are stored. Try again shortly.',
      );
    }
    changed.set(vehicleId, after);
    return after;
  });
  await checkVehicleLimits(context, registrations);
  await editCatalogue(
    context,
    registrations.map((value) => ({ kind: 'vehicle', id: value.vehicleId, value })),
  );
  return registrations.map(
    ({ setByOwner: _setByOwner, tenureSinceMs: _tenure, ...registration }) => registration,
  );
}

function withChange(before: StoredRegistration, change: VehicleChange, access: Access): StoredRegistration {
  const owner = change.owner === undefined ? (before.owner ?? access.owner) : (change.owner ?? undefined);
  // What an owner wrote, such as a driver's name, does not pass to the next.
  const withheld = owner === before.owner ? [] : (before.setByOwner ?? []);
  const {
    name = withheld.includes('name') ? null : before.name,
    tags = withheld.includes('tags') ? [] : before.tags,
  } = change;
  const setByOwner = (['name', 'tags'] as const).filter((field) =>
    change[field] === undefined
      ? owner === before.owner && before.setByOwner?.includes(field)
      : access.role === 'owner',
  );
  // A vehicle that is given to a new owner is in use again.
  const retired = (change.retired ?? (owner === before.owner && before.retired)) || undefined;
  const isNewTenure = owner !== before.owner || retired !== before.retired;
  const after = {
    vehicleId: before.vehicleId,
    name: name ?? undefined,
    tags: [...new Set(tags)],
    owner,
    retired,
    // It must differ from the last, whatever the clock says.
    tenureSinceMs: isNewTenure ? Math.max(Date.now(), (before.tenureSinceMs ?? 0) + 1) : before.tenureSinceMs,
  };
  return setByOwner.length > 0 ? { ...after, setByOwner } : after;
}

export async function getVehicle(
  context: Context,
  access: Access,
  vehicleId: string,
): Promise<VehicleDetail> {
  const position = await findVehicle(context, access, vehicleId);
  const query = { owner: access.owner, vehicleId, open: true, limit: Number.POSITIVE_INFINITY };
  const scan = scanHistory(context.runtime.history, VISITS, query).catch((error) => {
    if (error instanceof Refusal && error.kind === 'unavailable') return undefined;
    throw error;
  });
  const open = await Promise.race([scan, sleep(MAX_HISTORY_WAIT_MS, undefined, { ref: false })]);
  if (open) await addPresentGaps(context.runtime.cells, open, Date.now());
  return {
    ...showVehicle(context.catalogue, vehicleId, position),
    visits: open?.filter((visit) => visit.type === 'visit') ?? null,
    breaches: open?.filter((visit) => visit.type === 'breach') ?? null,
  };
}

/** For an owner, the vehicles given to them. For an admin, those that have reported. */
export async function countVehicles({ catalogue, runtime }: Context, access: Access): Promise<number> {
  if (access.owner !== undefined) return catalogue.vehiclesOf(access.owner).size;
  return runtime.cells.count();
}

/** Refuses a vehicle that the key cannot see, and otherwise gives its last position, if it has reported. */
export async function findVehicle(
  context: Context,
  access: Access,
  vehicleId: string,
): Promise<LastPosition | undefined> {
  await context.syncCatalogue();
  const registration = context.catalogue.registration(vehicleId);
  if (!maySee(access, registration?.owner ?? NO_OWNER)) throw noSuchVehicle(vehicleId);
  const [position] = await context.runtime.cells.lastPositions([vehicleId]);
  if (!registration && !position) throw noSuchVehicle(vehicleId);
  return position;
}

function readChange(value: unknown): VehicleChange & { vehicleId: string } {
  if (!isObject(value))
    throw new Refusal('invalid', `a vehicle must be a JSON object, but this is ${show(value)}`);
  const { id, vehicleId = id, ...change } = value;
  const fault = idFault(vehicleId);
  if (fault) throw new Refusal('invalid', `vehicleId ${fault}`, 'vehicleId');
  return { ...checkSchema(VehicleChange, change, 'a vehicle'), vehicleId: String(vehicleId) };
}

export function noSuchVehicle(vehicleId: string): Refusal {
  return new Refusal('not-found', `There is no vehicle ${show(vehicleId)}.`, 'vehicleId');
}
