import type { Destination, Fence } from '../../schemas/fence.ts';
import { NO_OWNER } from '../../schemas/scalars.ts';
import type { Catalogue } from '../fences/catalogue.ts';
import type { CatalogueEntry } from '../fences/catalogue-records.ts';
import type { RowChange, Store } from '../ports/store.ts';
import { MAX_ALERT_AGE_MS } from './notification.ts';
import { hashedKey } from './notification-limits.ts';
import { dropRows, ROWS_PER_SCAN, transact } from './rows.ts';

/** An alert outlives its fence, so the destinations that an edit takes away are kept for alerts still on their way. */
const TABLE = 'former-destinations';
/** Holds one entry, with no destinations, for the latest edit of all. No fence's key is this. */
const LATEST = 'latest';
const EDITS_KEPT_PER_FENCE = 32;
/** An alert can be dated after its fence was deleted: clocks differ, and a batch may be under way. */
const DELETION_SLACK_MS = 60_000;

interface FenceEdit {
  before?: Fence;
  after?: Fence;
}

export interface FormerDestinations {
  untilMs: number;
  notify: Destination[];
  deleted?: boolean;
}

function losesDestinations({ before, after }: FenceEdit): boolean {
  return Boolean(before?.notify?.length) && JSON.stringify(before?.notify) !== JSON.stringify(after?.notify);
}

/** To be called before the entries are appended. It costs nothing for those that leave destinations alone. */
export async function keepFormerDestinations(
  catalogue: Catalogue,
  store: Store,
  entries: readonly CatalogueEntry[],
): Promise<void> {
  if (!catalogue.hasDestinations) return;
  const nowMs = Date.now();
  const losses = entries
    .filter((entry) => entry.kind === 'fence')
    .map(
      ({ owner, id, value }): FenceEdit => ({ before: catalogue.fence(owner, id)?.definition, after: value }),
    )
    .filter(losesDestinations);
  for (let start = 0; start < losses.length; start += ROWS_PER_SCAN) {
    const added = new Map<string, FormerDestinations[]>();
    for (const { before, after } of losses.slice(start, start + ROWS_PER_SCAN)) {
      const key = fenceKey(before?.owner ?? NO_OWNER, before?.id ?? '');
      added.set(key, [
        ...(added.get(key) ?? []),
        { untilMs: nowMs, notify: before?.notify ?? [], deleted: !after },
      ]);
    }
    await transact(store, async () => {
      const [latest, ...texts] = await store.get(TABLE, [LATEST, ...added.keys()]);
      const change = (key: string, text: string | undefined, entries: FormerDestinations[]): RowChange => ({
        table: TABLE,
        key,
        value: JSON.stringify(entries.slice(-EDITS_KEPT_PER_FENCE)),
        expected: text ?? null,
      });
      const changes = [...added].map(([key, entries], index) =>
        change(key, texts[index], [...parse(texts[index]), ...entries]),
      );
      changes.push(change(LATEST, latest, [{ untilMs: Math.max(nowMs, lastEditMs(latest)), notify: [] }]));
      return { changes, result: undefined };
    });
  }
}

/** When a fence last lost destinations; 0 if none has lately. */
export async function lastLossMs(store: Store): Promise<number> {
  return lastEditMs((await store.get(TABLE, [LATEST]))[0]);
}

/** Whether an alert can have been raised before an edit that was made at `editMs`. */
export function mayPrecede(createdAtMs: number, editMs: number, isFenceGone: boolean): boolean {
  return createdAtMs < editMs + (isFenceGone ? DELETION_SLACK_MS : 0);
}

export async function readFormerDestinations(
  store: Store,
  fences: readonly { owner: string; id: string }[],
): Promise<FormerDestinations[][]> {
  if (fences.length === 0) return [];
  return (
    await store.get(
      TABLE,
      fences.map(({ owner, id }) => fenceKey(owner, id)),
    )
  ).map(parse);
}

/** They hold secrets, so they go as soon as no alert that needs them could still be sent. */
export function dropFormerDestinations(store: Store, nowMs: number): Promise<void> {
  return dropRows(store, TABLE, (text) => !mayPrecede(nowMs - MAX_ALERT_AGE_MS, lastEditMs(text), true));
}

/** Hashed, since a tether's id names a vehicle that may be erased. */
function fenceKey(owner: string, id: string): string {
  return hashedKey(owner, id);
}

function parse(text: string | undefined): FormerDestinations[] {
  return text === undefined ? [] : JSON.parse(text);
}

function lastEditMs(text: string | undefined): number {
  return parse(text).at(-1)?.untilMs ?? 0;
}
