import { isDeepStrictEqual } from 'node:util';
import type { Fence } from '../../schemas/fence.ts';
import { keepFormerDestinations } from '../notify/former-destinations.ts';
import { awaitBarrier, BARRIERS } from '../stream/barriers.ts';
import type { Context } from '../stream/context.ts';
import { broadcast, packEdits } from '../stream/signals.ts';
import type { Catalogue } from './catalogue.ts';
import { type CatalogueEntry, type CatalogueRecord, writeEntry } from './catalogue-records.ts';
import { keepFormerDrawings, wasRedrawn } from './former-drawings.ts';
import type { LiveFence } from './live-fence.ts';

const MAX_WAIT_MS = 3000;
/** Each run is applied in one go, so this bounds the pause that a large import causes. */
const ENTRIES_PER_APPEND = 2000;
/** The fields that decide which positions are a visit to a fence. */
const DRAWING = ['geometry', 'around', 'radiusMeters', 'rule', 'vehicles', 'tags', 'where'] as const;

/**
 * Lets the positions accepted so far be judged as things stand, so that an edit does not reach back to them.
 * Tells whether they all were in time.
 */
export function awaitJudged(context: Context): Promise<boolean> {
  return awaitBarrier(context, BARRIERS.positionsJudged, MAX_WAIT_MS);
}

/** Resolves once any position sent afterwards is sure to be judged with these fences or vehicles. */
export async function editCatalogue(context: Context, entries: readonly CatalogueEntry[]): Promise<void> {
  for (let start = 0; start < entries.length; start += ENTRIES_PER_APPEND) {
    const run = entries.slice(start, start + ENTRIES_PER_APPEND);
    await keepReplaced(context, run);
    await context.runtime.log.append(run.map((entry) => writeDatedEntry(context.catalogue, entry)));
  }
  await markEdits(context);
}

/** Saves what is still needed of the fences that the entries replace or delete. Call it before they are appended. */
export async function keepReplaced(
  { catalogue, runtime: { store } }: Context,
  entries: readonly CatalogueEntry[],
): Promise<void> {
  const [redrawn, deleted]: LiveFence[][] = [[], []];
  for (const { owner, id, value } of entries.filter((entry) => entry.kind === 'fence')) {
    const before = catalogue.fence(owner, id);
    if (before && value && !isDrawnAs(before, value)) redrawn.push(before);
    else if (before && !value && wasRedrawn(before)) deleted.push(before);
  }
  await keepFormerDestinations(catalogue, store, entries);
  await keepFormerDrawings(store, redrawn, deleted);
}

function isDrawnAs({ definition }: LiveFence, other: Fence): boolean {
  return DRAWING.every((field) => isDeepStrictEqual(definition[field], other[field]));
}

/** A fence keeps the times of the version that it replaces, as far as they still hold. */
export function writeDatedEntry(catalogue: Catalogue, entry: CatalogueEntry): CatalogueRecord {
  if (entry.kind !== 'fence' || !entry.value) return writeEntry(entry);
  const [before, after, nowMs] = [catalogue.fence(entry.owner, entry.id), entry.value, Date.now()];
  const isSame = before && isDrawnAs(before, after);
  const times = { createdAtMs: before?.createdAtMs ?? nowMs, drawnAtMs: isSame ? before.drawnAtMs : nowMs };
  return writeEntry({ ...entry, times });
}

/**
 * Gives the edits made so far their place in each partition's log. The positions before that place are judged as things
 * were, and those after it as they are now, however late or often the log is read.
 */
export async function markEdits(context: Context): Promise<void> {
  await context.syncCatalogue();
  const { catalogue } = context;
  const { version } = catalogue;
  await broadcast(context.runtime.log, packEdits({ catalogueVersion: version }));
  catalogue.markedVersion = Math.max(catalogue.markedVersion, version);
}
