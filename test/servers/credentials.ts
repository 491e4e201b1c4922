import { randomBytes } from 'node:crypto';

export interface Credentials {
  username: string;
  password: string;
}

/** The password needs escaping in a URL, so a client that forgets to decode it is refused. */
export function newCredentials(username: string): Credentials {
  return { username, password: `p@ss/${randomBytes(12).toString('hex')}` };
}

/** The part of a URL between its scheme and its host. */
export function userInfoOf(credentials: Credentials | undefined): string {
  return credentials ? `${credentials.username}:${encodeURIComponent(credentials.password)}@` : '';
}
