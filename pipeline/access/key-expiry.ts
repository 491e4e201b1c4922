import type { Key } from '../../schemas/key.ts';
import { Refusal } from '../../schemas/refusal.ts';

type Expiring = Pick<Key, 'expiresAt'>;

export function hasExpired({ expiresAt }: Expiring): boolean {
  return expiresAt !== undefined && Date.parse(expiresAt) <= Date.now();
}

/** Says why a key does not work. `key` is undefined if it is not stored. */
export function keyRefusal(key: Expiring | undefined): Refusal {
  const message =
    key && hasExpired(key)
      ? `This key expired at ${key.expiresAt}. Ask for a new one.`
      : 'This key is unknown or has been revoked.';
  return new Refusal('unauthenticated', message);
}
