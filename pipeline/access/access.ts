import { hash } from 'node:crypto';
import type { KeyRequest } from '../../schemas/key.ts';
import { NO_OWNER } from '../../schemas/keys.ts';
import { Refusal } from '../../schemas/refusal.ts';
import type { Context } from '../stream/context.ts';
import { memoize } from '../text/memoize.ts';
import { hasExpired, keyRefusal } from './key-expiry.ts';

/** What a key may do. */
export interface Access {
  role: KeyRequest['role'];
  /** Undefined for a key that sees every owner's data. */
  owner?: string;
  /** The one vehicle of a device key. */
  vehicleId?: string;
  /** The key's own. The server's admin key has neither. */
  id?: string;
  name?: string;
  expiresAt?: string;
}

export const ADMIN: Access = { role: 'admin' };

const MAX_REMEMBERED_LENGTH = 256;

/** Keys are long and random, so a fast hash is safe. Comparing hashes does not reveal a key through timing. */
export const hashKey = memoize((key) => hash('sha256', key, 'base64url'), MAX_REMEMBERED_LENGTH);

/** Undefined for a key that this process does not know. */
export function accessFor({ settings, catalogue }: Context, key: string): Access | undefined {
  const keyHash = hashKey(key);
  if (settings.adminKey !== undefined && keyHash === hashKey(settings.adminKey)) return ADMIN;
  const stored = catalogue.keyWithHash(keyHash);
  if (stored && hasExpired(stored)) return undefined;
  if (stored?.role !== 'device' || stored.owner === undefined) return stored;
  // If the vehicle has moved to another owner, the device key made for the old owner stops working.
  return catalogue.profileOf(stored.vehicleId as string).owner === stored.owner ? stored : undefined;
}

/** Brings the catalogue up to date first, so it also finds a key that another process made a moment ago. */
export async function authenticate(context: Context, key: string | undefined): Promise<Access> {
  if (!key) throw new Refusal('unauthenticated', 'Send a key in the header "Authorization: Bearer KEY".');
  await context.syncCatalogue();
  const access = accessFor(context, key);
  if (!access) throw keyRefusal(context.catalogue.keyWithHash(hashKey(key)));
  return access;
}

export function maySee(access: Pick<Access, 'owner'>, owner: string | undefined): boolean {
  return access.owner === undefined || access.owner === (owner ?? NO_OWNER);
}

/** A vehicle's present name. A former owner still sees their own history, but not what the new owner calls it. */
export function vehicleNameFor(
  { catalogue }: Context,
  access: Access,
  vehicleId: string,
): string | undefined {
  const registration = catalogue.registration(vehicleId);
  return maySee(access, registration?.owner) ? registration?.name : undefined;
}

/** Narrows a key that sees every owner's data to one owner. Any other key may name only its own owner. */
export function actingAs(access: Access, owner: string | undefined): Access {
  if (owner === undefined || owner === access.owner) return access;
  if (access.owner !== undefined)
    throw new Refusal('forbidden', 'Only an admin can name another owner.', 'owner');
  return { ...access, owner };
}
