import { computed, effect, signal } from '@preact/signals';
import type { Alert } from '../../../schemas/alert.ts';
import type { Page } from '../../../schemas/query.ts';
import { api } from '../client/api.ts';
import { followStream } from '../client/event-stream.ts';

const MAX_ALERTS = 100;
const GATHER_MS = 300;

export const alertFilter = signal<'all' | 'breaches' | 'messages'>('all');
/** The newest, newest first. Undefined until the history has answered or failed to. */
export const alerts = signal<Alert[]>();
export const historyError = signal<string>();

const type = computed(() => (alertFilter.value === 'breaches' ? 'breach' : undefined));

export function watchAlerts(): void {
  effect(() => {
    const stopping = new AbortController();
    alerts.value = undefined;
    void follow({ type: type.value }, stopping.signal);
    return () => stopping.abort();
  });
}

async function follow(query: { type?: string }, stopping: AbortSignal): Promise<void> {
  let gathered: Alert[] = [];
  const add = (fresh: Alert[]): void => {
    if (stopping.aborted) return;
    // Of the copies of an alert, the newest counts. Repair may have withdrawn it, or put another in its place.
    const byId = new Map([...fresh, ...(alerts.peek() ?? [])].reverse().map((alert) => [alert.id, alert]));
    for (const { supersedes = '' } of fresh) byId.delete(supersedes);
    alerts.value = [...byId.values()]
      .filter(({ superseded }) => !superseded)
      .reverse()
      .sort((a, b) => Date.parse(b.timestamp) - Date.parse(a.timestamp))
      .slice(0, MAX_ALERTS);
  };
  const readHistory = async (): Promise<void> => {
    try {
      add(
        (await api<Page<Alert>>('alerts', { query: { ...query, order: 'desc', limit: MAX_ALERTS } })).items,
      );
      historyError.value = undefined;
    } catch (error) {
      historyError.value = (error as Error).message;
      add([]);
    }
  };
  const flush = (): void => {
    add(gathered.reverse());
    gathered = [];
  };
  const gather = (alert: Alert): void => {
    if (gathered.length === 0) setTimeout(flush, GATHER_MS);
    if (gathered.push(alert) > 10 * MAX_ALERTS) gathered = gathered.slice(-MAX_ALERTS);
  };
  await followStream('alerts/stream', query, gather, {
    signal: stopping,
    // An alert raised just before the stream opened may not be searchable yet, so the history is read twice.
    onOpen: () => void readHistory().then(() => setTimeout(readHistory, 3000)),
    onGap: readHistory,
  });
}
