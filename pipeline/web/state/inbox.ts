import { effect, signal } from '@preact/signals';
import type { Alert } from '../../../schemas/alert.ts';
import type { Page } from '../../../schemas/query.ts';
import { api } from '../client/api.ts';
import { poll } from '../client/poll.ts';
import { acknowledgedCount, INBOX_TYPES } from './alerts.ts';

const MAX_COUNTED = 50;
const REFRESH_MS = 4000;

/** How many breaches and alarms nobody has acknowledged, such as "3" or "50+". Undefined if none, or if unknown. */
export const inboxCount = signal<string>();

export function watchInbox(): void {
  const query = { type: INBOX_TYPES.join(), acknowledged: false, order: 'desc', limit: MAX_COUNTED };
  const counting = poll(
    async () => {
      const page = await api<Page<Alert>>('alerts', { query }).catch(() => undefined);
      inboxCount.value = page?.items.length ? `${page.items.length}${page.next ? '+' : ''}` : undefined;
    },
    () => REFRESH_MS,
  );
  effect(() => {
    if (acknowledgedCount.value > 0) counting.now();
  });
}
