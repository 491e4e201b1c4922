import { Refusal } from '../../schemas/refusal.ts';
import type { Registration } from '../../schemas/vehicle.ts';
import type { Access } from '../access/access.ts';
import type { Context } from '../stream/context.ts';
import { show } from '../text/values.ts';

/**
 * Blank registrations for those of the ids that an owner may take without an admin. Such an id starts with `OWNER/`,
 * and is neither registered nor has reported, so taking it shows the owner nothing of anyone else's.
 * `isJudged` says that every position accepted so far has reached its vehicle's row.
 */
export async function newOwnVehicles(
  { catalogue, runtime }: Context,
  { role, owner }: Access,
  vehicleIds: readonly string[],
  isJudged: boolean,
): Promise<Map<string, Registration>> {
  if (role === 'admin' || owner === undefined) return new Map();
  const prefix = `${owner}/`;
  // The ids of the owner "acme/north" start with "acme/" too.
  const othersPrefixes = [...new Set(catalogue.keys().map((key) => `${key.owner}/`))].filter(
    (other) => other !== prefix && other.startsWith(prefix),
  );
  const unregistered = vehicleIds.filter(
    (id) =>
      id.startsWith(prefix) &&
      id !== prefix &&
      !catalogue.registration(id) &&
      !othersPrefixes.some((other) => id.startsWith(other)),
  );
  if (unregistered.length === 0) return new Map();
  if (!isJudged)
    throw new Refusal(
      'busy',
      'A vehicle cannot be added until earlier positions are stored. Try again shortly.',
    );
  const positions = await runtime.cells.lastPositions(unregistered);
  const free = unregistered.filter((_id, place) => !positions[place]);
  return new Map(free.map((vehicleId) => [vehicleId, { vehicleId, tags: [], owner }]));
}

/** It reads the same whether or not the vehicle exists. */
export function notYours(vehicleId: string, owner: string): Refusal {
  const mend = `You can add one whose id starts with ${show(`${owner}/`)} and has never been used. An admin gives you any other.`;
  return new Refusal('not-found', `There is no vehicle ${show(vehicleId)} of yours. ${mend}`, 'vehicleId');
}
