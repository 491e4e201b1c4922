import { computed, signal } from '@preact/signals';
import type { MapStart } from '../../../schemas/map.ts';
import { FencelineError } from '../../client/connection.ts';
import { api, setLogin } from '../client/api.ts';
import { forgetChanges } from './unsaved.ts';

const KEY_ITEM = 'fenceline.key';
const REASON_ITEM = 'fenceline.signed-out';

export const session = signal<MapStart>();
export const signInState = signal<{ isBusy?: boolean; error?: string }>({});
export const mayEdit = computed(() => session.value?.role === 'admin' || session.value?.role === 'owner');

/** Whose a thing is, for a key that sees several owners'. */
export function ownerToShow(owner: string | undefined): string | undefined {
  return session.value?.owner === undefined ? owner : undefined;
}

/** Signs in with the key in the address, or else the one that this tab had. */
export async function resumeSession(): Promise<void> {
  // A link pasted into a tab that shows the page changes only the fragment.
  addEventListener('hashchange', () => location.hash.startsWith('#key=') && location.reload());
  // A "+" in a key is itself, not a space.
  const linked = new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')).get('key');
  if (linked !== null) history.replaceState(null, '', location.pathname + location.search);
  signInState.value = { error: sessionStorage.getItem(REASON_ITEM) ?? undefined };
  sessionStorage.removeItem(REASON_ITEM);
  const key = linked ?? sessionStorage.getItem(KEY_ITEM);
  if (key) await signIn(key);
}

export async function signIn(key: string): Promise<void> {
  signInState.value = { isBusy: true };
  try {
    if (/[^ -~]/.test(key)) throw new Error('This is not a key: it has characters that no key has.');
    setLogin(key, () => sessionStorage.removeItem(KEY_ITEM));
    // Kept before it is tried, so that a reload works once a server that was away is back.
    sessionStorage.setItem(KEY_ITEM, key);
    session.value = await api<MapStart>('map');
    setLogin(key, (reason) => signOut(`${reason} Sign in with another.`));
  } catch (error) {
    const isDevice = error instanceof FencelineError && error.status === 403;
    signInState.value = {
      error: isDevice ? "A device's key cannot open the map." : (error as Error).message,
    };
  }
}

/** Loading the page again leaves nothing of the owner's data in it. */
export function signOut(reason?: string): void {
  sessionStorage.removeItem(KEY_ITEM);
  if (reason) sessionStorage.setItem(REASON_ITEM, reason);
  forgetChanges();
  location.reload();
}
