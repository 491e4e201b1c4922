import type { Key } from '../../schemas/key.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { readTime } from '../text/time.ts';

type Expiring = Pick<Key, 'expiresAt'>;

export function hasExpired({ expiresAt }: Expiring): boolean {
  return expiresAt !== undefined && Date.parse(expiresAt) <= Date.now();
}

/** Reads the expiry of a key or a link. Whoever has a key for a week must not be able to make one that lasts longer. */
export function readExpiry(expiresAt: string, timeZone: string, maker: Expiring): string {
  const expiry = new Date(readTime(expiresAt, timeZone, 'expiresAt')).toISOString();
  if (hasExpired({ expiresAt: expiry }))
    throw new Refusal('invalid', `expiresAt must be in the future, but is ${expiry}.`, 'expiresAt');
  if (maker.expiresAt !== undefined && expiry > maker.expiresAt) {
    const message = `expiresAt must be no later than ${maker.expiresAt}, when your own key expires.`;
    throw new Refusal('forbidden', message, 'expiresAt');
  }
  return expiry;
}

/** Says why a key does not work. `key` is undefined if it is not stored. */
export function keyRefusal(key: Expiring | undefined): Refusal {
  const message =
    key && hasExpired(key)
      ? `This key expired at ${key.expiresAt}. Ask for a new one.`
      : 'This key is unknown or has been revoked.';
  return new Refusal('unauthenticated', message);
}
