import type { Destination } from '../../schemas/fence.ts';
import { KEY_SEPARATOR } from '../../schemas/keys.ts';
import type { Catalogue } from '../fences/catalogue.ts';
import type { CatalogueEntry } from '../fences/catalogue-records.ts';
import type { RowChange, Store } from '../ports/store.ts';
import { readFormat1Edits } from './format-1.ts';
import { fenceKey, hasUndelivered } from './records.ts';
import { MAX_ALERT_AGE_MS } from './routing.ts';
import { dropRows, transact } from './rows.ts';

/** The last destinations of each deleted fence, for its alerts and retries that are still to be sent. */
const TABLE = 'former-destinations';
/** The key of a row that has no destinations, and holds the time of the latest deletion of any fence. */
const LATEST = 'latest';
/** An alert can be dated after its fence was deleted: clocks differ, and a batch may be under way. */
const DELETION_SLACK_MS = 60_000;

export interface DeletedFence {
  deletedAtMs: number;
  notify: Destination[];
}

/** Call it before the entries are appended. It touches the store only if one of them deletes a fence. */
export async function keepFormerDestinations(
  catalogue: Catalogue,
  store: Store,
  entries: readonly CatalogueEntry[],
): Promise<void> {
  const deleted = lastDestinationsOfDeleted(catalogue, entries);
  if (deleted.size === 0) return;
  const deletedAtMs = Date.now();
  const row = (key: string, fence: DeletedFence): RowChange => ({
    table: TABLE,
    key,
    value: JSON.stringify(fence),
  });
  // A fence with no destinations clears what an earlier fence of the same id left.
  const changes = [...deleted].map(([key, notify]) =>
    notify.length > 0 ? row(key, { deletedAtMs, notify }) : { table: TABLE, key, value: null },
  );
  if (changes.every(({ value }) => value === null)) return void (await store.write(changes));
  await transact(store, async () => {
    const [text] = await store.get(TABLE, [LATEST]);
    const latest = row(LATEST, { deletedAtMs: Math.max(deletedAtMs, parse(text).deletedAtMs), notify: [] });
    return { changes: [...changes, { ...latest, expected: text ?? null }], result: undefined };
  });
}

/** When a fence with destinations was last deleted, or 0 if none was in the last day. */
export async function lastDeletionMs(store: Store): Promise<number> {
  return parse((await store.get(TABLE, [LATEST]))[0]).deletedAtMs;
}

export function mayPrecedeDeletion(createdAtMs: number, deletedAtMs: number): boolean {
  return createdAtMs < deletedAtMs + DELETION_SLACK_MS;
}

/** A fence of which nothing is kept reads as one with no destinations. */
export async function readDeletedFences(
  store: Store,
  fences: readonly { owner: string; id: string }[],
): Promise<DeletedFence[]> {
  const keys = fences.map(({ owner, id }) => fenceKey(owner, id));
  return keys.length === 0 ? [] : (await store.get(TABLE, keys)).map(parse);
}

/** The rows hold secrets, so each is dropped once no alert or retry could need it. */
export function dropFormerDestinations(store: Store, nowMs: number): Promise<void> {
  return dropRows(
    store,
    TABLE,
    async ({ key, value }) =>
      !mayPrecedeDeletion(nowMs - MAX_ALERT_AGE_MS, parse(value).deletedAtMs) &&
      !(await hasUndelivered(store, key)),
  );
}

function lastDestinationsOfDeleted(
  catalogue: Catalogue,
  entries: readonly CatalogueEntry[],
): Map<string, Destination[]> {
  const deleted = new Map<string, Destination[]>();
  if (!entries.some(({ kind, value }) => kind === 'fence' && !value)) return deleted;
  // The catalogue does not yet hold what the earlier of these entries say.
  const edited = new Map<string, { notify?: Destination[] } | undefined>();
  for (const { owner, id, value } of entries.filter((entry) => entry.kind === 'fence')) {
    const name = owner + KEY_SEPARATOR + id;
    const before = edited.has(name) ? edited.get(name) : catalogue.fence(owner, id)?.definition;
    if (before && !value) deleted.set(fenceKey(owner, id), before.notify ?? []);
    edited.set(name, value);
  }
  return deleted;
}

function parse(text: string | undefined): DeletedFence {
  if (text === undefined) return { deletedAtMs: 0, notify: [] };
  const stored = JSON.parse(text);
  return Array.isArray(stored) ? readFormat1Edits(stored) : stored;
}
