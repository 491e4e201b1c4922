import { signal } from '@preact/signals';
import type { LinkView, MapLook } from '../../../schemas/link.ts';
import { Connection, type FencelineError } from '../../client/connection.ts';
import { poll } from '../client/poll.ts';

const REFRESH_MS = 3000;
const TIMEOUT_MS = 10_000;

export interface LinkState {
  /** Both are undefined until the first answer, and once the link has ended. */
  view?: LinkView;
  look?: MapLook;
  hasEnded?: boolean;
  isCutOff?: boolean;
}

export const link = signal<LinkState>({});

/** Keeps `link` fresh until the link ends. */
export function watchLink(token: string): void {
  if (!/^\w+$/.test(token)) {
    link.value = { hasEnded: true };
    return;
  }
  const connection = new Connection({ url: new URL('.', location.href).href, key: token, attempts: 1 });
  const read = <Answer>(name: string): Promise<Answer> =>
    connection.request('GET', `/follow/${name}`, undefined, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  const refresh = async (): Promise<void> => {
    try {
      const look = link.value.look ?? (await read<MapLook>('map'));
      link.value = { look, view: await read<LinkView>('position') };
    } catch (error) {
      // A proxy's own 404 has no status in its body.
      const hasEnded = (error as FencelineError).problem?.status === 404;
      link.value = hasEnded ? { hasEnded } : { ...link.value, isCutOff: true };
      if (hasEnded) polling.stop();
    }
  };
  const polling = poll(refresh, () => REFRESH_MS);
  document.addEventListener('visibilitychange', polling.now);
}
