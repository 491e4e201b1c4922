import { useEffect, useRef } from 'preact/hooks';
import type { StoredAlert } from '../../../schemas/acknowledgement.ts';
import type { AlertType } from '../../../schemas/rules.ts';
import { acknowledgedCount, arrivals, recheckArrivals } from '../state/alerts.ts';
import { useRefreshAfter } from './hooks.ts';
import { type Pages, usePages } from './paging.ts';
import { poll } from './poll.ts';

const RECHECK_PAUSE_MS = 1000;

export interface AlertFilter {
  types?: readonly AlertType[];
  acknowledged?: boolean;
  vehicleId?: string;
  fenceId?: string;
  owner?: string;
  /** In ISO 8601, and not included. */
  to?: string;
}

/** The history's alerts, newest first. The first page starts with those that have come since the page opened. */
export function useAlertPages(filter: AlertFilter): Pages<StoredAlert> {
  const { types, ...query } = filter;
  const pages = usePages<StoredAlert>('alerts', { ...query, type: types?.join(), order: 'desc' });
  useRefreshAfter(pages, acknowledgedCount.value);
  const stored = new Map(pages.value?.items.map((alert) => [alert.id, alert]));
  const fresh = arrivals.value
    .map(({ alert }) => alert)
    .filter((alert) => pages.number === 1 && passes(alert, filter));

  const unconfirmed = useRef<StoredAlert[]>([]);
  unconfirmed.current = pages.value ? fresh.filter(({ id }) => !stored.has(id)) : [];
  useEffect(() => {
    const recheck = (): Promise<void> => recheckArrivals((alert) => unconfirmed.current.includes(alert));
    return poll(recheck, () => RECHECK_PAUSE_MS).stop;
  }, []);

  // While the history is away, the stream still has news.
  if (!pages.value && (fresh.length === 0 || !pages.error)) return pages;
  // A map keeps an id's first place and its last value: the stream's order, and the history's facts.
  const items = [...new Map([...fresh.map((alert) => [alert.id, alert] as const), ...stored]).values()];
  return { ...pages, value: { items, next: pages.value?.next ?? null } };
}

function passes(alert: StoredAlert, { types, acknowledged, to, ...ids }: AlertFilter): boolean {
  return (
    (types?.includes(alert.type) ?? true) &&
    (acknowledged === undefined || acknowledged === (alert.acknowledgedAt !== undefined)) &&
    (to === undefined || alert.timestamp < to) &&
    Object.entries(ids).every(([name, id]) => id === undefined || alert[name as keyof typeof ids] === id)
  );
}
