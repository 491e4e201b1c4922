import { hash, randomBytes } from 'node:crypto';

/**
 * It has the shape of a key, so that whatever hides keys hides it too. It is in hex because a messaging app takes a
 * final "-" or "_" to be no part of a link.
 */
export function newToken(): string {
  return `fl_${randomBytes(16).toString('hex')}`;
}

/** A link's id is the hash of its token. So a token finds its link, and nothing that is stored gives the token. */
export function linkIdOf(token: string): string {
  return hash('sha256', token, 'hex').slice(0, 32);
}
