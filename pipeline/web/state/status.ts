import { signal } from '@preact/signals';
import type { Status } from '../../../schemas/status.ts';
import { api } from '../client/api.ts';
import { poll } from '../client/poll.ts';
import { keepingLive } from './freshness.ts';

const REFRESH_MS = 2000;
const RATE_SAMPLES = 6;

export const status = signal<Status>();
export const positionsPerSecond = signal<number>();
export const isConnected = signal(true);

export function watchStatus(): void {
  let samples: { count: number; atMs: number }[] = [];
  poll(
    keepingLive(async () => {
      const fresh = await api<Status>('status').catch(() => undefined);
      isConnected.value = fresh !== undefined;
      status.value = fresh ?? status.value;
      const count = fresh?.positions ?? undefined;
      samples =
        count === undefined ? [] : [...samples, { count, atMs: performance.now() }].slice(-RATE_SAMPLES);
      const [first, last] = [samples[0], samples[samples.length - 1]];
      // The count falls when a vehicle is erased.
      positionsPerSecond.value =
        first === last
          ? undefined
          : Math.max(0, (1000 * (last.count - first.count)) / (last.atMs - first.atMs));
    }),
    () => REFRESH_MS,
  );
}
