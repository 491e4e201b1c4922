import type { StoredAlert } from '../../schemas/acknowledgement.ts';
import type { Alert } from '../../schemas/alert.ts';
import type { AlertsQuery } from '../../schemas/history-query.ts';
import { NO_OWNER } from '../../schemas/keys.ts';
import { ALERTS } from '../../schemas/records/alert.ts';
import { idPrefixOf, timeOfId } from '../../schemas/records/ids.ts';
import { Refusal } from '../../schemas/refusal.ts';
import type { Access } from '../access/access.ts';
import { findAlert, type HistorySearch, historySearch } from '../history/history.ts';
import type { Query, Shortlist } from '../ports/history.ts';
import type { RowChange, Store } from '../ports/store.ts';
import { awaitBarrier, BARRIERS } from '../stream/barriers.ts';
import type { Context } from '../stream/context.ts';
import type { Erasure } from '../stream/signals.ts';
import { show } from '../text/values.ts';
import { hashedKey, scanAll } from './rows.ts';

/** Keyed by the alert's id, and so in the order of the alerts' times. */
const TABLE = 'acknowledgements';
/** Keyed by the vehicle and then the alert's id, for erasure. */
const BY_VEHICLE = 'acknowledgements-by-vehicle';
const SEARCHES_AT_ONCE = 25;
const ARCHIVE_WAIT_MS = 5000;

interface Acknowledgement extends Pick<StoredAlert, 'acknowledgedAt' | 'acknowledgedBy' | 'note'> {
  /** The vehicle's owner at the time of the alert. */
  owner: string;
  vehicleKey: string;
}

/** A search of alerts, in which each has its acknowledgement. */
export function alertSearch(
  context: Context,
  access: Access,
  given: AlertsQuery,
): HistorySearch<StoredAlert> {
  const { store } = context.runtime;
  const search = historySearch(context, access, ALERTS, given);
  return {
    ...search,
    async read(query: Query): Promise<Shortlist<StoredAlert>> {
      const shortlist = await (given.acknowledged
        ? readAtAcknowledgedTimes(store, search, query)
        : search.read(query));
      await addAcknowledgements(
        store,
        shortlist.matches.map(({ item }) => item),
      );
      return shortlist;
    },
    accepts: (alert) =>
      search.accepts(alert) &&
      (given.acknowledged === undefined || given.acknowledged === (alert.acknowledgedAt !== undefined)),
  };
}

export async function readAlert(context: Context, access: Access, id: string): Promise<StoredAlert> {
  const alert = await findAlert(context, access, id).catch(async (error) => {
    if (!(error instanceof Refusal && error.kind === 'not-found') || Number.isNaN(timeOfId(id))) throw error;
    // A webhook or a stream can bring an alert before the history has it.
    await awaitBarrier(context, BARRIERS.alertsWritten, ARCHIVE_WAIT_MS);
    await context.runtime.history.refresh();
    return findAlert(context, access, id);
  });
  await addAcknowledgements(context.runtime.store, [alert]);
  return alert;
}

/** The first acknowledgement stands. Repeating it changes nothing, but another note is refused, since it would be lost. */
export async function acknowledge(
  context: Context,
  access: Access,
  id: string,
  note?: string,
): Promise<StoredAlert> {
  const { store } = context.runtime;
  const alert = await readAlert(context, access, id);
  const vehicleKey = hashedKey(alert.vehicleId);
  const own: Acknowledgement = {
    acknowledgedAt: new Date().toISOString(),
    acknowledgedBy: access.name || (access.id ?? 'admin'),
    note: note || undefined,
    owner: alert.owner ?? NO_OWNER,
    vehicleKey,
  };
  await store.write([
    { table: TABLE, key: id, value: JSON.stringify(own), expected: null },
    { table: BY_VEHICLE, key: vehicleKey + id, value: '1' },
  ]);
  await addAcknowledgements(store, [alert]);
  if (!note || note === alert.note) return alert;
  const message = `${show(alert.acknowledgedBy)} acknowledged this alert at ${alert.acknowledgedAt}, so your note was not saved.`;
  throw new Refusal('conflict', message, 'note');
}

/** If the erasure is read again, those that were made after `erasedAtMs` stay. */
export async function eraseAcknowledgements(
  store: Store,
  { vehicleId, owner }: Erasure,
  erasedAtMs: number,
): Promise<void> {
  const prefix = hashedKey(vehicleId);
  for await (const rows of scanAll(store, BY_VEHICLE, { prefix })) {
    const ids = rows.map(({ key }) => key.slice(prefix.length));
    const changes = (await store.get(TABLE, ids)).flatMap((text, index) => {
      const stored: Acknowledgement | undefined = text && JSON.parse(text);
      const isErased =
        stored &&
        (owner ?? stored.owner) === stored.owner &&
        Date.parse(stored.acknowledgedAt ?? '') <= erasedAtMs;
      return isErased ? removal(ids[index], stored) : [];
    });
    if (changes.length > 0) await store.write(changes);
  }
}

/** Retention. One goes only once its alert has gone, or else the alert would be shown as new. */
export async function dropOldAcknowledgements({
  store,
  history,
}: Pick<Context['runtime'], 'store' | 'history'>): Promise<void> {
  if ((await store.scan(TABLE, { prefix: '', limit: 1 })).length === 0) return;
  const [oldest] = (await history.search(ALERTS, { superseded: true, limit: 1 })).matches;
  const keptFromMs = oldest ? Date.parse(oldest.item.timestamp) : Infinity;
  for await (const rows of scanAll(store, TABLE, { prefix: '' })) {
    const old = rows.filter(({ key }) => timeOfId(key) < keptFromMs);
    if (old.length > 0) await store.write(old.flatMap(({ key, value }) => removal(key, JSON.parse(value))));
    if (old.length < rows.length) return;
  }
}

function removal(id: string, { vehicleKey }: Acknowledgement): RowChange[] {
  return [
    { table: TABLE, key: id, value: null },
    { table: BY_VEHICLE, key: vehicleKey + id, value: null },
  ];
}

async function addAcknowledgements(store: Store, alerts: readonly StoredAlert[]): Promise<void> {
  if (alerts.length === 0) return;
  for (const [index, text] of (
    await store.get(
      TABLE,
      alerts.map(({ id }) => id),
    )
  ).entries()) {
    if (text === undefined) continue;
    const { acknowledgedAt, acknowledgedBy, note }: Acknowledgement = JSON.parse(text);
    Object.assign(alerts[index], { acknowledgedAt, acknowledgedBy, note });
  }
}

/** Few alerts are acknowledged, so this reads only the milliseconds in which there is one that is. */
async function readAtAcknowledgedTimes(
  store: Store,
  search: HistorySearch<Alert>,
  query: Query,
): Promise<Shortlist<Alert>> {
  const { descending, owner, limit, fromMs = 0, toMs = Infinity } = query;
  const startMs = Number(query.after?.[0] ?? (descending ? toMs : fromMs));
  const after = idPrefixOf(descending ? startMs + 1 : startMs);
  const shortlist: Shortlist<Alert> = { matches: [], plan: {} };
  let latestMs: number | undefined;
  for await (const rows of scanAll(store, TABLE, { prefix: '', after, descending }, SEARCHES_AT_ONCE)) {
    const own = rows.filter(({ value }) => owner === undefined || JSON.parse(value).owner === owner);
    const timesMs = [...new Set(own.map(({ key }) => timeOfId(key)))].filter(
      (timeMs) => timeMs !== latestMs && timeMs >= fromMs && timeMs < toMs,
    );
    latestMs = timesMs.at(-1) ?? latestMs;
    const lists = await Promise.all(
      timesMs.map((timeMs) => search.read({ ...query, fromMs: timeMs, toMs: timeMs + 1 })),
    );
    for (const { matches, plan } of lists)
      Object.assign(shortlist, { matches: shortlist.matches.concat(matches), plan });
    const lastMs = timeOfId(rows[rows.length - 1].key);
    if (shortlist.matches.length >= limit || (descending ? lastMs < fromMs : lastMs >= toMs)) break;
  }
  return { ...shortlist, matches: shortlist.matches.slice(0, limit) };
}
