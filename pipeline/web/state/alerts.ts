import { signal } from '@preact/signals';
import type { StoredAlert } from '../../../schemas/acknowledgement.ts';
import type { AlertType } from '../../../schemas/rules.ts';
import { FencelineError } from '../../client/connection.ts';
import { api, pathOf } from '../client/api.ts';
import { followStream } from '../client/event-stream.ts';

/** What waits in the inbox until somebody takes it on. */
export const INBOX_TYPES: readonly AlertType[] = ['breach', 'alarm'];

/** Of the inbox's types, and as many again of the others, so that a flood of comings and goings drowns no breach. */
const MAX_ARRIVALS = 50;
const GATHER_MS = 300;
const RECHECK_MS = 5000;

interface Arrival {
  alert: StoredAlert;
  checkedAtMs: number;
}

/**
 * The latest alerts to come since the page opened, the last to come first. The history goes by the time in an alert, so
 * there one that is dated an hour back lies pages deep.
 */
export const arrivals = signal<readonly Arrival[]>([]);
/** Counts the alerts acknowledged on this page, so that the lists can load again at once. */
export const acknowledgedCount = signal(0);

export function watchAlerts(): void {
  let gathered: StoredAlert[] = [];
  const flush = (): void => {
    const fresh = gathered.reverse().map((alert) => ({ alert, checkedAtMs: performance.now() }));
    gathered = [];
    // Of the copies of an alert, the newest counts. Repair may have withdrawn it, or put another in its place.
    const gone = new Set(fresh.map(({ alert }) => alert.supersedes));
    const counts = { inbox: 0, other: 0 };
    arrivals.value = [...fresh, ...arrivals.peek()].filter(({ alert: { id, type, superseded } }) => {
      const isCurrent = !gone.has(id) && !superseded;
      gone.add(id);
      return isCurrent && counts[INBOX_TYPES.includes(type) ? 'inbox' : 'other']++ < MAX_ARRIVALS;
    });
  };
  const gather = (alert: StoredAlert): void => {
    if (gathered.length === 0) setTimeout(flush, GATHER_MS);
    if (gathered.push(alert) === 100 * MAX_ARRIVALS) flush();
  };
  void followStream('alerts/stream', gather);
}

/** The stream tells of no erasure or acknowledgement, so an arrival that no list confirms is read by itself. */
export async function recheckArrivals(isUnconfirmed: (alert: StoredAlert) => boolean): Promise<void> {
  for (const { alert, checkedAtMs } of arrivals.peek()) {
    if (performance.now() - checkedAtMs < RECHECK_MS || !isUnconfirmed(alert)) continue;
    const stored = await api<StoredAlert>(pathOf('alerts', alert.id)).catch((error) => {
      if (error instanceof FencelineError && error.status === 404) return undefined;
      throw error;
    });
    reviseArrival(alert.id, stored);
  }
}

export async function acknowledge(id: string, note?: string): Promise<void> {
  const path = `${pathOf('alerts', id)}/acknowledge`;
  reviseArrival(id, await api<StoredAlert>(path, { method: 'POST', body: { note } }));
  acknowledgedCount.value++;
}

function reviseArrival(id: string, alert: StoredAlert | undefined): void {
  const revised = alert && !alert.superseded ? [{ alert, checkedAtMs: performance.now() }] : [];
  arrivals.value = arrivals.peek().flatMap((arrival) => (arrival.alert.id === id ? revised : arrival));
}
